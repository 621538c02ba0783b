#include "model/incremental.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <format>
#include <optional>
#include <utility>

#include "base/text.h"
#include "model/fingerprint.h"
#include "model/gold_draft.h"
#include "model/origins.h"
#include "model/row_replacement.h"
#include "sql/query_slice.h"
#include "table/rewrites.h"

namespace tarn::model {
namespace {

constexpr const char* kDefinitionKey = "definition";

std::string input_key(const catalog::Table& input, std::string_view part) {
  return std::format("input.{}.{}", input.name.full(), part);
}

std::string shape_of(const iceberg::TableMetadata& metadata) {
  return std::format("{}/v{}", metadata.current_schema_id, metadata.format_version);
}

/// After a rollback, a snapshot's rows may be of another schema than the table's.
bool has_current_columns(const iceberg::TableMetadata& metadata, const iceberg::Snapshot* snapshot) {
  return snapshot == nullptr || metadata.schema_of(*snapshot).fields == metadata.schema().fields;
}

std::expected<sql::SliceInput, std::string> input_since(const table::Progress& built, const catalog::Table& input) {
  const iceberg::TableMetadata& metadata = *input.metadata;
  const auto recorded = [&](std::string_view part) {
    const auto found = built.find(input_key(input, part));
    return found == built.end() ? std::string() : found->second;
  };
  const std::string name = input.name.full();
  if (recorded("uuid") != metadata.uuid) return std::unexpected(name + " was replaced");
  const iceberg::Snapshot* earlier = nullptr;
  if (!recorded("snapshot").empty()) {
    earlier = snapshot_read(built, input);
    if (earlier == nullptr)
      return std::unexpected(std::format("the snapshot of {} that it had read has expired", name));
  }
  const auto [from, to] = table::without_rewrites_at_ends(metadata, earlier, metadata.head(), metadata.schema());
  if (recorded("shape") != shape_of(metadata) || (from != to && !has_current_columns(metadata, from))) {
    return std::unexpected(std::format("the columns of {} changed", name));
  }
  const auto id_of = [](const iceberg::Snapshot* at) { return at != nullptr ? std::optional(at->id) : std::nullopt; };
  return sql::SliceInput{.table = input, .earlier = id_of(from), .later = id_of(to)};
}

std::vector<std::string> key_and_partition_columns(const project::ModelConfig& config) {
  std::vector<std::string> columns = config.key;
  for (const iceberg::PartitionTerm& term : config.settings.partition_by) {
    if (std::ranges::none_of(columns,
                             [&](const std::string& name) { return equal_ignoring_case(name, term.column); })) {
      columns.push_back(term.column);
    }
  }
  return columns;
}

std::expected<sql::SliceRequest, std::string> request_for(const Model& model, const catalog::Table& existing,
                                                          std::span<const catalog::Table> inputs) {
  const iceberg::TableMetadata& metadata = *existing.metadata;
  const table::Progress built = table::progress_of(metadata);
  const auto definition = built.find(kDefinitionKey);
  if (definition == built.end()) return std::unexpected("its last build was not as an incremental model");
  if (definition->second != fingerprint(model, {}))
    return std::unexpected("its SQL, format version or contract, or a view that it reads, changed");
  // Other engines' snapshots inherit its progress, and so do compactions.
  const iceberg::Snapshot* change = table::last_change(metadata, metadata.head());
  if (change == nullptr) return std::unexpected("the snapshot of its last change has expired");
  if (!change->summary.contains(observe::kRunIdKey)) return std::unexpected("another engine has changed its rows");
  if (!has_current_columns(metadata, metadata.head())) return std::unexpected("its columns changed");
  if (!model.travelled_inputs.empty()) {
    return std::unexpected(std::format("it reads {} with AT", model.travelled_inputs.front().full()));
  }
  sql::SliceRequest request{
      .query = model.config->sql, .stored = existing, .key = key_and_partition_columns(*model.config)};
  if (request.key.empty()) return std::unexpected("it has neither `key` nor `partition_by`");
  for (const catalog::Table& input : inputs) {
    auto since = input_since(built, input);
    if (!since) return std::unexpected(std::move(since).error());
    request.inputs.push_back(std::move(*since));
  }
  return request;
}

std::string summary_of(const sql::QuerySlice& slice) {
  if (slice.key_count() == 0) return "incremental: nothing that it reads has changed";
  return std::format("incremental: recomputed {} of {}", format_count(slice.key_count(), "value"),
                     join(slice.columns(), ", "));
}

std::expected<Increment, std::string> replace_slice(const observe::RunContext& run, const Model& model,
                                                    const catalog::Table& existing, sql::QuerySlice& slice) {
  std::optional<Increment> increment;
  std::optional<RowReplacement> replacement;
  slice.compute([&](sql::Result& result) {
    table::TableDraft draft = draft_for_result(run, model, existing, *result.arrow_schema(sql::ForeignTypes::kRefuse));
    if (draft.metadata().schema().fields != existing.metadata->schema().fields || draft.changes().upgrades) return;
    increment = Increment{.draft = std::move(draft), .summary = summary_of(slice)};
    replacement.emplace(run, increment->draft, model.config->settings.write_mode);
    result.read_batches(sql::ForeignTypes::kRefuse, [&](const table::Batch& batch) {
      replacement->add(batch);
      increment->rows_written += batch->num_rows();
      run.observer.advanced(batch->num_rows());
    });
  });
  if (!increment || !replacement) return std::unexpected("its columns changed");
  replacement->finish(slice.stored_rows());
  return std::move(*increment);
}

}  // namespace

const iceberg::Snapshot* snapshot_read(const table::Progress& built, const catalog::Table& input) {
  if (!built.contains(input_key(input, "snapshot"))) return nullptr;
  const iceberg::TableMetadata& metadata = *input.metadata;
  const auto recorded = [&](std::string_view part) {
    return iceberg::SnapshotId{table::progress_count(built, input_key(input, part))};
  };
  if (const iceberg::Snapshot* read = metadata.snapshot(recorded("snapshot"))) return read;
  const iceberg::SnapshotId version =
      recorded(built.contains(input_key(input, "same-rows-as")) ? "same-rows-as" : "snapshot");
  const auto same = std::ranges::find(metadata.snapshots, version, [&](const iceberg::Snapshot& snapshot) {
    return table::rows_version(metadata, snapshot);
  });
  return same != metadata.snapshots.end() ? &*same : nullptr;
}

table::Progress incremental_progress(const Model& model, std::span<const catalog::Table> inputs) {
  table::Progress progress{{kDefinitionKey, fingerprint(model, {})}};
  for (const catalog::Table& input : inputs) {
    progress.emplace(input_key(input, "uuid"), input.metadata->uuid);
    progress.emplace(input_key(input, "shape"), shape_of(*input.metadata));
    if (const iceberg::Snapshot* head = input.metadata->head()) {
      progress.emplace(input_key(input, "snapshot"), std::to_string(std::to_underlying(head->id)));
      if (const iceberg::SnapshotId version = table::rows_version(*input.metadata, *head); version != head->id) {
        progress.emplace(input_key(input, "same-rows-as"), std::to_string(std::to_underlying(version)));
      }
    }
  }
  return progress;
}

bool is_same_build(table::Progress left, table::Progress right) {
  // The fingerprint, which is among the rest, has the version of each input's rows.
  const auto follows_from_the_rest = [](const auto& entry) {
    return entry.first.ends_with(".snapshot") || entry.first.ends_with(".same-rows-as") || entry.first == kOriginsKey;
  };
  std::erase_if(left, follows_from_the_rest);
  std::erase_if(right, follows_from_the_rest);
  return left == right;
}

std::expected<Increment, std::string> build_increment(const observe::RunContext& run, const Model& model,
                                                      const catalog::Table& existing,
                                                      std::span<const catalog::Table> inputs,
                                                      sql::EngineOptions engine_options) {
  auto request = request_for(model, existing, inputs);
  if (!request) return std::unexpected(std::move(request).error());
  request->memory_bytes = run.project.memory_limit_bytes / 8;
  engine_options.pinned_tables.push_back(existing);
  sql::Engine engine(run.lake.storage, &run.lake.catalog, std::move(engine_options));
  try {
    auto slice = sql::QuerySlice::find(engine, *request);
    if (!slice) return std::unexpected(std::move(slice).error());
    return replace_slice(run, model, existing, *slice);
  } catch (const Error& error) {
    // Other keys' rows are half computed before they are dropped, so `ln(count(*))` may see a count of 0.
    if (error.kind() != ErrorKind::kSql) throw;
    return std::unexpected("its query fails on the affected rows alone");
  }
}

}  // namespace tarn::model
