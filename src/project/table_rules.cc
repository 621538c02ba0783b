#include "project/table_rules.h"

#include <algorithm>
#include <format>

#include "base/text.h"
#include "project/columns.h"
#include "project/pii_rules.h"
#include "project/source_config.h"

namespace tarn::project {
namespace {

using iceberg::TypeKind;

bool has_name(std::span<const std::string> names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& listed) { return equal_ignoring_case(listed, name); });
}

/// The first path at or inside this one that no rule is about.
std::optional<std::string> unclassified_path(std::span<const PiiRule> rules, const std::string& path,
                                             const iceberg::Type& type) {
  if (rule_for(rules, path) != nullptr) return std::nullopt;
  if (type.kind == TypeKind::kUnknown && rule_inside(rules, path) != nullptr) return std::nullopt;
  if (!type.is_nested()) return path;
  for (const iceberg::Field& field : type.fields) {
    if (type.kind == TypeKind::kMap && field.name == "key") continue;
    if (auto inner = unclassified_path(rules, pii_path(path, type.kind, field.name), field.type)) return inner;
  }
  return std::nullopt;
}

class TableRules {
 public:
  TableRules(ValueReader& reader, const YamlNode& node, const TableConfig& table)
      : reader_(reader), node_(node), table_(table) {}

  void check() {
    check_mode();
    check_source();
    for (const std::string& name : table_.key) check_stored("key", name);
    for (const std::string& name : table_.sequence_by) check_sequence_column(name);
    if (table_.history) {
      for (const std::string& name : table_.history->track) check_tracked_column(name);
    }
    for (const auto& term : table_.settings.partition_by) check_stored("partition_by", term.column);
    for (const auto& term : table_.settings.sort_by) check_stored("sort_by", term.column);
    for (const std::string& name : table_.settings.z_order_by) check_stored("z_order_by", name);
    for (const std::string& name : table_.settings.bloom_filters) check_stored("bloom_filters", name);
    if (table_.require_classification) check_classification();
  }

 private:
  /// At the key's line. One that comes from elsewhere, such as `defaults`, is wrong only for this table.
  void refuse(const YamlNode* key, std::string message) {
    reader_.refuse(key != nullptr && key->place.file != kProjectFile ? *key : node_, std::move(message));
  }
  void refuse(std::string_view key, std::string message) { refuse(node_.find(key), std::move(message)); }

  void check_mode() {
    const bool is_snapshot = table_.mode == TableMode::kSnapshot;
    if (table_.merges_by_key() && table_.key.empty()) {
      refuse("mode", std::format("`mode: {}` needs a `key`", is_snapshot ? "snapshot" : "upsert"));
    }
    if (table_.history && table_.key.empty()) {
      refuse("history", "`history` needs a `key`, the columns that identify a row; add one, or set `history: false`");
    } else if (table_.history && !table_.merges_by_key()) {
      refuse("history", "`history` needs `mode: upsert` or `snapshot`; with `append` no row has versions");
    }
    if (is_snapshot && (!is_plain(table_.source) || table_.source.is_stream())) {
      refuse("mode", "`mode: snapshot` is for full extracts, and this format holds changes; use `mode: upsert`");
    }
    if (table_.sequence_by.empty()) return;
    if (is_snapshot) {
      refuse("sequence_by", "with `mode: snapshot` the last file wins; remove `sequence_by`, or use `mode: upsert`");
    } else if (table_.key.empty()) {
      refuse("sequence_by", "`sequence_by` orders the rows of one key, so it needs a `key`");
    }
  }

  void check_source() {
    const YamlNode* source = node_.find("source");
    if (table_.source.operation && table_.mode == TableMode::kSnapshot) {
      refuse(source->find("operation"),
             "with `mode: snapshot` a missing key is the delete; remove `operation`, or use `mode: upsert`");
    }
    if (table_.source.header == false && table_.columns.empty()) {
      refuse(source->find("header"), "`header: false` needs a `schema` that names the file's columns, in order");
    }
  }

  bool is_operation_column(std::string_view name) const {
    return table_.source.operation && equal_ignoring_case(table_.source.operation->column, name);
  }

  void check_stored(std::string_view key, const std::string& name) {
    const auto renamed = std::ranges::find_if(
        table_.columns, [&](const ColumnConfig& column) { return has_name(column.renamed_from, name); });
    if (pii_of(table_.pii, name) == Pii::kDrop) {
      refuse(key, std::format("`{}` has `pii: drop`, so it is not stored; take it out of `{}`", name, key));
    } else if (is_operation_column(name)) {
      refuse(key, std::format("`{}` is the `operation` column, which is not stored; take it out of `{}`", name, key));
    } else if (renamed != table_.columns.end() && find_column(table_.columns, name) == nullptr) {
      refuse(key, std::format("`{}` is now named `{}`; write that in `{}`", name, renamed->name, key));
    }
  }

  void check_sequence_column(const std::string& name) {
    check_stored("sequence_by", name);
    const ColumnConfig* column = find_column(table_.columns, name);
    if (pii_of(table_.pii, name) == Pii::kTokenize) {
      refuse("sequence_by", std::format("`{}` is tokenized, and a row's position would show its value; "
                                        "take it out of `sequence_by`",
                                        name));
    } else if (column != nullptr && column->type.is_nested()) {
      refuse("sequence_by", std::format("cannot order by `{}`, which is {}; name a number, a time or text", name,
                                        to_string(column->type)));
    }
  }

  void check_tracked_column(const std::string& name) {
    check_stored("history", name);
    if (has_name(table_.key, name)) {
      refuse("history", std::format("`{}` is in the key, so it never changes; take it out of `track`", name));
    }
  }

  void check_classification() {
    const auto require = [&](const YamlNode* place, const std::string& name, const iceberg::Type& type) {
      const auto path = is_operation_column(name) ? std::nullopt : unclassified_path(table_.pii, name, type);
      if (!path) return;
      refuse(place, std::format("`require_classification` is set, so `{}` needs `pii: none`, `tokenize` or `drop` "
                                "in `schema`",
                                *path));
    };
    for (const ColumnConfig& column : table_.columns) require(entry_of(column), column.name, column.type);
    for (const auto& [key, names] : {std::pair("key", &table_.key), std::pair("sequence_by", &table_.sequence_by)}) {
      for (const std::string& name : *names) {
        if (find_column(table_.columns, name) == nullptr) require(node_.find(key), name, {});
      }
    }
  }

  const YamlNode* entry_of(const ColumnConfig& column) const {
    const YamlNode* schema = node_.find("schema");
    for (const YamlNode& entry : schema->children) {
      if (const YamlNode* name = entry.find("name"); name != nullptr && name->written == column.name) return &entry;
    }
    return schema;
  }

  ValueReader& reader_;
  const YamlNode& node_;
  const TableConfig& table_;
};

}  // namespace

void check_table_rules(ValueReader& reader, const YamlNode& node, const TableConfig& table) {
  TableRules(reader, node, table).check();
}

}  // namespace tarn::project
