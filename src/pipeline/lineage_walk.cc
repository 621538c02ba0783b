#include "pipeline/lineage_walk.h"

#include <algorithm>
#include <format>
#include <map>
#include <tuple>

#include "base/text.h"
#include "pipeline/project_lineage.h"

namespace tarn::pipeline {
namespace {

const observe::ColumnLineage* find_traced_column(const observe::TableLineage& lineage, std::string_view name) {
  const auto found = std::ranges::find_if(
      lineage.columns, [&](const observe::ColumnLineage& column) { return equal_ignoring_case(column.name, name); });
  return found != lineage.columns.end() ? &*found : nullptr;
}

LineageNode column_subject(ProjectLineage& lineage, const catalog::TableName& table, const std::string& name) {
  const auto& traced = lineage.columns_of(table);
  if (!traced) throw Error(traced.error());
  if (const auto* column = find_traced_column(*traced, name)) return {table, column->name};
  std::vector<std::string> known;
  for (const observe::ColumnLineage& column : traced->columns) known.push_back(column.name);
  std::string hint = known.empty() ? "its columns are known after `tarn run`" : "it has " + join(known, ", ");
  if (const auto nearest = nearest_name(name, known))
    hint = std::format("did you mean `{}.{}`?", table.full(), *nearest);
  throw Error(ErrorKind::kUsage, std::format("{} has no column {}", table.full(), quote_for_message(name)), hint);
}

/// A name with its namespace wins over a bare one, which means silver, or else gold.
LineageNode find_subject(ProjectLineage& lineage, const std::string& subject) {
  const std::vector<catalog::TableName> tables = lineage.tables();
  std::vector<std::string> spellings;
  for (const std::string_view bare_space : {std::string_view(), project::kSilver, project::kGold}) {
    for (const catalog::TableName& table : tables) {
      if (!bare_space.empty() && table.space != bare_space) continue;
      const std::string& spelling = spellings.emplace_back(bare_space.empty() ? table.full() : table.name);
      if (equal_ignoring_case(subject, spelling)) return {table};
      if (equal_ignoring_case(subject.substr(0, spelling.size() + 1), spelling + ".")) {
        return column_subject(lineage, table, subject.substr(spelling.size() + 1));
      }
    }
  }
  auto nearest = nearest_name(subject, spellings);
  if (!nearest) nearest = nearest_name(subject.substr(0, subject.rfind('.')), spellings);
  throw Error(ErrorKind::kUsage, std::format("there is no table or column {}", quote_for_message(subject)),
              nearest ? std::format("did you mean `{}`?", *nearest)
                      : "name one as in gold.revenue or gold.revenue.total; `tarn validate` lists the tables");
}

/// Expands each node once, in the order in which they are met.
class LineageWalk {
 public:
  LineageWalk(const project::Project& project, ProjectLineage& lineage) : project_(project), lineage_(lineage) {}

  std::vector<LineageNode> from(LineageNode subject, Direction direction) && {
    place(std::move(subject));
    for (size_t i = 0; i < nodes_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows meanwhile
      LineageNode node = nodes_[i];               // a copy, since linking adds nodes
      if (node.exposure != nullptr || observe::is_file(node.table)) continue;
      describe(node);
      if (direction == Direction::kUpstream) {
        link_inputs(node);
      } else {
        link_readers(node);
      }
      nodes_[i] = std::move(node);
    }
    return std::move(nodes_);
  }

 private:
  size_t place(LineageNode node) {
    const auto [entry, is_new] =
        places_.try_emplace({node.table, node.column, node.field, node.exposure}, nodes_.size());
    if (is_new) nodes_.push_back(std::move(node));
    return entry->second;
  }

  LineageNode::Link& link(LineageNode& node, LineageNode neighbour) {
    const size_t index = place(std::move(neighbour));
    const auto found = std::ranges::find(node.links, index, &LineageNode::Link::node);
    return found != node.links.end() ? *found : node.links.emplace_back(index);
  }

  void link(LineageNode& node, LineageNode neighbour, sql::ColumnUse use) {
    std::vector<sql::ColumnUse>& uses = link(node, std::move(neighbour)).uses;
    if (!std::ranges::contains(uses, use)) uses.push_back(use);
  }

  void describe(LineageNode& node) {
    if (lineage_.is_view(node.table)) node.notes.emplace_back("view");
    if (!lineage_.is_declared(node.table)) node.notes.emplace_back("not made by the project's files");
    if (node.column.empty()) return;
    const auto& traced = lineage_.columns_of(node.table);
    if (!traced) {
      node.notes.push_back(first_line(traced.error()));
    } else if (const auto* column = find_traced_column(*traced, node.column)) {
      node.notes.append_range(column->notes);
      const bool is_unexplained = column->inputs.empty() && column->notes.empty() && lineage_.is_declared(node.table);
      if (is_unexplained) node.notes.emplace_back("from no column");
    } else {
      node.notes.emplace_back("no longer made");
    }
  }

  static std::string first_line(const Error& error) {
    const std::string message = error.what();
    return message.substr(0, message.find('\n'));
  }

  void link_inputs(LineageNode& node) {
    if (node.column.empty()) {
      for (const catalog::TableName& input : lineage_.inputs_of(node.table)) link(node, {input});
      return;
    }
    const auto& traced = lineage_.columns_of(node.table);
    const auto* column = traced ? find_traced_column(*traced, node.column) : nullptr;
    if (column == nullptr) return;
    node.row_inputs = traced->row_inputs;
    for (const sql::ColumnInput& input : column->inputs) {
      std::vector<std::string> path = {input.field};
      // Ingestion keeps a column's fields, even where it tokenizes some.
      if (input.use == sql::ColumnUse::kIdentity || node.table.space == project::kBronze) path.push_back(node.field);
      std::erase(path, "");
      link(node, {input.table, input.column, join(path, ".")}, input.use);
    }
  }

  void link_readers(LineageNode& node) {
    for (const catalog::TableName& reader : lineage_.readers_of(node.table)) {
      if (node.column.empty()) {
        link(node, {reader});
      } else {
        link_reading_columns(node, reader);
      }
    }
    for (const project::Exposure& exposure : project_.exposures) {
      const auto is_this = [&](const std::string& name) { return equal_ignoring_case(name, node.table.full()); };
      if (std::ranges::any_of(exposure.depends_on, is_this)) link(node, {.exposure = &exposure});
    }
  }

  /// A column that chooses a reader's rows affects all of it, and so may one whose reader cannot be traced.
  void link_reading_columns(LineageNode& node, const catalog::TableName& reader) {
    const auto& traced = lineage_.columns_of(reader);
    if (!traced) {
      link(node, {.table = reader, .notes = {first_line(traced.error())}});
      return;
    }
    const auto is_this = [&](const sql::ColumnInput& input) {
      return input.table == node.table && equal_ignoring_case(input.column, node.column);
    };
    for (const observe::ColumnLineage& column : traced->columns) {
      for (const sql::ColumnInput& input : column.inputs) {
        if (is_this(input)) link(node, {reader, column.name}, input.use);
      }
    }
    for (const sql::ColumnInput& input : traced->row_inputs) {
      if (is_this(input)) link(node, {reader}, input.use);
    }
  }

  const project::Project& project_;
  ProjectLineage& lineage_;
  std::vector<LineageNode> nodes_;
  std::map<std::tuple<catalog::TableName, std::string, std::string, const project::Exposure*>, size_t> places_;
};

}  // namespace

std::vector<LineageNode> walk_lineage(const project::Project& project, const table::Lake& lake,
                                      const std::string& subject, Direction direction) {
  ProjectLineage lineage(project, lake);
  return LineageWalk(project, lineage).from(find_subject(lineage, subject), direction);
}

}  // namespace tarn::pipeline
