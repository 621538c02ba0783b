#pragma once

#include <span>
#include <string>
#include <vector>

#include "access/treatments.h"
#include "base/error.h"

// The one place where access is decided. It changes nothing, and reads only metadata.
namespace tarn::access {

struct Decision {
  /// The role that decides the columns, whose limits and budget apply. Null if the caller may not read it at all.
  const project::Role* role = nullptr;
  std::string why;  // the grant, or the reason for a denial
  bool may_write = false;
  Treatments treatments;
  std::string row_filter;  // in parentheses; empty for none
  std::vector<std::string> filter_rules;

  bool is_restricted() const { return !treatments.empty() || !row_filter.empty(); }
  /// Of one of the table's schemas.
  sql::Restriction restriction(const iceberg::Schema& schema) const {
    return {visible_columns(treatments, schema), row_filter};
  }
};

using Grants = std::vector<project::Selector> project::Role::*;

class Decider {
 public:
  /// They must outlive it.
  Decider(const project::Project& project, catalog::Catalog& catalog) : project_(project), catalog_(catalog) {}

  /// For a caller with these roles, of which the policy may lack some. One role that has no restriction gives the whole
  /// table. If there is none, the first in the policy that may read it decides the columns, and those that agree add
  /// their rows.
  Decision decide(std::span<const std::string> roles, const Subject& subject) const;
  Decision decide(std::span<const std::string> roles, const catalog::Table& table) const {
    return decide(roles, Subject(project_, catalog_, table));
  }
  Decision decide(std::span<const std::string> roles, const catalog::View& view) const {
    return decide(roles, Subject(project_, catalog_, view));
  }

  /// False too for a damaged one, so that it spoils no listing.
  bool may_list(std::span<const std::string> roles, const catalog::TableName& name) const;

  /// Those of the roles that have such a grant on it.
  std::vector<const project::Role*> granted(std::span<const std::string> roles, Grants kind,
                                            const Subject& subject) const;

 private:
  Decision decide_for(const project::Role& role, const Subject& subject) const;
  std::string reason_to_close(const project::Role& role, const Subject& subject, const model::Origins& origins,
                              const Decision& decision) const;
  const project::ColumnRule* rule_on_missing_column(const project::Role& role, const Subject& subject,
                                                    const model::Origins& origins) const;
  bool takes_outside_writes(const Subject& subject) const;

  const project::Project& project_;
  catalog::Catalog& catalog_;
};

/// Whether loading a table failed for what its files hold or lack, and not for a service that is away.
bool is_damage(const Error& error);

/// kDenied, as callers are told it.
Error denial(const catalog::TableName& table, std::string_view why);

}  // namespace tarn::access
