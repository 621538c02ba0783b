#include "govern/stored_pii.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "project/columns.h"
#include "project/pii_rules.h"
#include "table/progress.h"

namespace tarn::govern {
namespace {

using project::Pii;

constexpr std::string_view kTokenizedFieldsProperty = "tarn.tokenized-fields";

/// A primitive field of bronze, at any depth.
struct StoredField {
  std::string id;  // as the property spells it
  std::string path;
  Pii wanted = Pii::kNone;
  bool holds_tokens = false;
};

void add_leaves(const iceberg::Field& field, const std::string& path, std::vector<StoredField>& leaves) {
  if (!field.type.is_nested()) leaves.push_back({.id = std::to_string(std::to_underlying(field.id)), .path = path});
  for (const iceberg::Field& inner : field.type.fields) {
    add_leaves(inner, project::pii_path(path, field.type.kind, inner.name), leaves);
  }
}

std::vector<StoredField> stored_fields(const project::TableConfig& config, const iceberg::TableMetadata& bronze) {
  std::set<std::string> recorded;
  if (const auto found = bronze.properties.find(kTokenizedFieldsProperty); found != bronze.properties.end()) {
    recorded = found->second | std::views::split(',') | std::ranges::to<std::set<std::string>>();
  }
  std::vector<StoredField> fields;
  if (recorded.empty() && !config.has_secrets()) return fields;
  for (const iceberg::Field& column : bronze.schema().fields) {
    add_leaves(column, project::current_name(config.columns, column.name), fields);
  }
  for (StoredField& field : fields) {
    field.wanted = project::pii_of(config.pii, field.path);
    field.holds_tokens = recorded.contains(field.id);
  }
  return fields;
}

/// Earlier snapshots count too: time travel reads them. So do expired ones, whose rows silver may still have; the
/// progress names the last run that added any.
bool has_held_rows(const iceberg::TableMetadata& bronze) {
  return table::progress_of(bronze).contains("last-run") ||
         std::ranges::any_of(bronze.snapshots, [](const iceberg::Snapshot& snapshot) {
           return snapshot.summary_count("total-records") != 0;
         });
}

}  // namespace

bool has_stored_tokens(const iceberg::TableMetadata& bronze) {
  const auto found = bronze.properties.find(kTokenizedFieldsProperty);
  return found != bronze.properties.end() && !found->second.empty();
}

void check_stored_pii(const project::TableConfig& config, const iceberg::TableMetadata& bronze) {
  if (!has_held_rows(bronze)) return;
  for (const StoredField& field : stored_fields(config, bronze)) {
    if (field.holds_tokens && field.wanted == Pii::kNone) {
      throw Error(ErrorKind::kProject,
                  std::format("{}: bronze.{} holds tokens in `{}`, and cleartext would now be mixed with them",
                              config.file, config.name, field.path),
                  "give it `pii: tokenize` again; or give the table a new `name`, to load its source afresh");
    }
    if (!field.holds_tokens && field.wanted != Pii::kNone) {
      throw Error(ErrorKind::kProject,
                  std::format("{}: bronze.{} already holds `{}` as cleartext, which `pii: {}` would not remove",
                              config.file, config.name, field.path, field.wanted == Pii::kDrop ? "drop" : "tokenize"),
                  "give the table a new `name`, to load its source afresh, then drop and purge the old name's tables "
                  "and the models built on them; or take that `pii` away");
    }
  }
}

void record_tokenized_fields(const project::TableConfig& config, table::TableDraft& bronze) {
  std::vector<std::string> ids;
  for (const StoredField& field : stored_fields(config, bronze.metadata())) {
    // A field that bronze had before it was dropped holds only tokens and nulls.
    if (field.wanted != Pii::kNone) ids.push_back(field.id);
  }
  const std::string key(kTokenizedFieldsProperty);
  if (ids.empty()) {
    bronze.remove_properties({&key, 1});
  } else {
    bronze.set_properties({{key, join(ids, ",")}});
  }
}

}  // namespace tarn::govern
