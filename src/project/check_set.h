#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "project/project.h"

namespace tarn::project {

using ChecksByTable = std::map<catalog::TableName, std::vector<Check>>;

/// Where the readers of every language put their checks, and ask what a table's name means. The project's tables and
/// models must have been read before it is used.
class CheckSet {
 public:
  CheckSet(const Project& project, Problems& problems) : project_(project), problems_(problems) {}

  const Project& project() const { return project_; }
  Problems& problems() const { return problems_; }

  /// The project's silver tables, their histories and its models, in that order.
  std::vector<catalog::TableName> own_tables() const;
  /// A bare name is one of own_tables(), without regard to case. Any other table is `namespace.table`.
  std::optional<catalog::TableName> find_table(std::string_view name) const;
  /// Why there is none, as a whole message.
  std::string why_unknown(std::string_view name, bool may_be_shown = true) const;
  /// find_table(), and a problem at `place` if there is none.
  std::optional<catalog::TableName> resolve(std::string_view name, const Place& place) const;

  /// Has this table's bare name mean it, whether or not it is the project's. Of two with one name, the first wins.
  void prefer(catalog::TableName table) { preferred_.push_back(std::move(table)); }

  void add(const catalog::TableName& table, Check check) { checks_[table].push_back(std::move(check)); }
  ChecksByTable take() { return std::move(checks_); }

 private:
  const Project& project_;
  Problems& problems_;
  std::vector<catalog::TableName> preferred_;
  ChecksByTable checks_;
};

}  // namespace tarn::project
