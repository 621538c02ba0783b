#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "access/gatekeeper.h"
#include "observe/step_report.h"

namespace tarn::api {

/// Tells a caller of its repair of one table no more than the policy lets it read.
class RepairDisclosure {
 public:
  /// They must outlive it. Of the table's own layers, the caller always learns how each step ended.
  RepairDisclosure(const access::Gatekeeper& keeper, const access::Caller& caller, const access::Subject& table)
      : keeper_(keeper), caller_(caller), table_(table) {}

  /// With `status` and `steps`.
  nlohmann::json describe(const observe::RunReport& report) const;
  /// What to throw in its place. It may name the files and snapshots of `layer`, which the repair acts on.
  Error refusal(const Error& error, const std::string& layer) const;

 private:
  nlohmann::json describe(const observe::StepReport& step, const access::Subject& subject) const;
  access::Subject subject_named(const catalog::TableName& name) const;
  bool reads_whole(const access::Subject& subject) const;
  /// Also all that it is made from, whose cells an error may quote.
  bool reads_with_origins(const access::Subject& subject) const;
  bool names_a_closed_table(const std::string& text) const;

  const access::Gatekeeper& keeper_;
  const access::Caller& caller_;
  const access::Subject& table_;
};

}  // namespace tarn::api
