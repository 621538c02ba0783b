#pragma once

#include <functional>
#include <memory>

#include "diagnosis/facts.h"
#include "io/http.h"
#include "project/project.h"
#include "table/lake.h"

namespace tarn::diagnosis {

/// How much of a table a caller may know.
enum class Clearance {
  kNone,
  kState,  // it is masked or filtered: no columns, counts or texts
  kWhole,
};

/// What a diagnosis may look at. By default, that is all of the lake and nothing beside it.
struct Reach {
  std::function<Clearance(const std::string& table)> clearance = [](const std::string&) { return Clearance::kWhole; };
  /// Lets a table's files be read while the result lives, or throws.
  std::function<std::shared_ptr<void>(const std::string& table)> admit = [](const std::string&) { return nullptr; };
  bool reads_history = false;  // past runs, and the inputs of a held batch
  io::Http* http = nullptr;    // with it, databases and clusters are asked how they are now
};

/// The facts about `tables` and all that they are made from; with none, about everything. Only where something is wrong
/// does it read more than metadata, and what it cannot read there becomes one of that table's `gaps`.
Facts gather_facts(const project::Project& project, const table::Lake& lake, const observe::Health& health,
                   const std::vector<std::string>& tables, const Reach& reach, int64_t now_micros);

}  // namespace tarn::diagnosis
