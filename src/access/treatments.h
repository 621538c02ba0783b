#pragma once

#include <map>
#include <string>

#include "access/subject.h"
#include "sql/restriction.h"

// What becomes of each of a table's fields for one role.
namespace tarn::access {

struct Treatment {
  project::Mask mask = project::Mask::kNone;
  std::string sql;  // of kSql, in which `value` is the field
  bool needs_other_columns = false;
  std::string why;

  bool operator==(const Treatment& other) const { return mask == other.mask && sql == other.sql; }
  /// "hidden", "last4", or the SQL.
  std::string name() const;
};

/// Only of the fields that are masked or hidden.
using Treatments = std::map<iceberg::FieldId, Treatment>;

/// Whether the selector's tags are all among these.
bool has_tags(const project::Selector& selector, const Tags& tags);

/// By the rules on the table itself, and by those on each column that its own come from.
Treatments treatments_for(const project::Project& project, catalog::Catalog& catalog, const project::Role& role,
                          const Subject& subject, const model::Origins& origins);

/// The columns of one of the table's schemas under these treatments. A mask that does not fit a type gives null.
std::vector<sql::VisibleColumn> visible_columns(const Treatments& treatments, const iceberg::Schema& schema);

}  // namespace tarn::access
