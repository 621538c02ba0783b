#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tarn::simulation {

/// How often each thing has happened.
using Tally = std::map<std::string, int64_t>;

/// What happened under one seed.
struct Journal {
  std::vector<std::string> steps;
  Tally tally;
  size_t digest_of_calls = 0;
  std::optional<std::string> violation;  // the first

  void note(std::string step) {
    if (!violation) steps.push_back(std::move(step));
  }
  void count(const std::string& what) { ++tally[what]; }
  void add_call(std::string_view call) { digest_of_calls = digest_of_calls * 31 + std::hash<std::string_view>()(call); }
  void fail(std::string what) {
    if (!violation) violation = std::move(what);
  }
};

}  // namespace tarn::simulation
