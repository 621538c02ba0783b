#include "model/fingerprint.h"

#include <xxhash.h>

#include <algorithm>
#include <format>
#include <utility>

#include "iceberg/view_metadata.h"

namespace tarn::model {
namespace {

std::string describe_layout(const project::TableSettings& settings) {
  std::string text;
  for (const iceberg::PartitionTerm& term : settings.partition_by) {
    text += std::format("partition {:?} {}\n", term.column, iceberg::to_string(term.transform));
  }
  for (const iceberg::SortTerm& term : settings.sort_by) {
    text += std::format("sort {:?} {}\n", term.column, term.descending);
  }
  // Version 2 adds nothing, which keeps the fingerprints that are already stored.
  if (settings.format_version != 2) text += std::format("format {}\n", settings.format_version);
  return text;
}

std::string describe_input(const catalog::Table& input, bool travelled) {
  const iceberg::TableMetadata& metadata = *input.metadata;
  const iceberg::Snapshot* head = metadata.head();
  std::string text = std::format("input {:?} {} snapshot {} schema {}\n", input.name.full(), metadata.uuid,
                                 head != nullptr ? std::to_underlying(head->id) : -1, metadata.current_schema_id);
  if (travelled) {  // an AT clause may name any branch or tag
    for (const auto& [name, ref] : metadata.refs) {
      text += std::format("ref {:?} {}\n", name, std::to_underlying(ref.snapshot_id));
    }
  }
  return text;
}

}  // namespace

std::string fingerprint(const Model& model, std::span<const catalog::Table> inputs) {
  std::string text = describe_layout(model.config->settings);
  for (const catalog::Table& input : inputs) {
    text += describe_input(input, std::ranges::contains(model.travelled_inputs, input.name));
  }
  for (const catalog::View& view : model.views) {
    text += std::format("view {} version {}\n", view.metadata->uuid, view.metadata->current_version_id);
  }
  for (const project::ColumnConfig& column : model.config->columns) {
    text += std::format("column {:?} {} {} {:?}\n", column.name, to_string(column.type), column.required,
                        column.description);
  }
  text += "sql " + model.config->sql;
  return hash_of_text(text);
}

std::string hash_of_text(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return std::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace tarn::model
