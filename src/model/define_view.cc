#include "model/define_view.h"

#include <format>
#include <utility>
#include <vector>

#include "base/text.h"
#include "model/contract.h"
#include "model/fingerprint.h"
#include "model/kept_table.h"
#include "model/origins.h"
#include "model/view_commit.h"
#include "model/view_inputs.h"
#include "sql/engine.h"
#include "sql/view_query.h"

namespace tarn::model {
namespace {

/// A hash of all that decides the view's SQL and columns, which saves starting DuckDB to find that they are the same.
constexpr const char* kDefinitionProperty = "tarn.definition";

/// One try at bringing a model's view up to date.
class ViewDefinition {
 public:
  ViewDefinition(const observe::RunContext& run, const Model& model)
      : run_(run),
        base_(run.lake.catalog.load_view(model.table())),
        model_(through_views(run.lake.catalog, model)),
        report_{.table = model.table().full()} {}

  observe::StepReport run(const std::function<void(const iceberg::Schema&)>& review) && {
    auto inputs = load_inputs(run_.lake.catalog, model_, report_);
    if (!inputs) return std::move(report_);
    inputs_ = std::move(*inputs);
    iceberg::ViewMetadata next = base_ ? *base_->metadata : new_view();
    declare(next.properties);
    const bool is_current = base_ && model_.unseen_inputs.empty() &&
                            next.properties[kDefinitionProperty] == definition_hash(next.current_version_id);
    if (!is_current && redefine(next)) {
      review(next.schema());
      report_.status = observe::StepStatus::kDone;
      report_.notes.push_back(std::format("a view, now at version {}", next.current_version_id));
    }
    next.properties[kDefinitionProperty] = definition_hash(next.current_version_id);
    if (!base_ || next.properties != base_->metadata->properties) commit(std::move(next));
    return std::move(report_);
  }

 private:
  /// Its folder is not the table's, whose upkeep would take the view's files for orphans.
  iceberg::ViewMetadata new_view() const {
    return {.uuid = run_.lake.ids.uuid(),
            .location = run_.project.table_location(project::kGold, model_.config->name + ".view")};
  }

  /// The project's properties replace all but tarn's own bookkeeping.
  void declare(iceberg::Properties& properties) const {
    std::erase_if(properties, [](const auto& entry) {
      return entry.first != kDefinitionProperty && entry.first != kCheckedProperty &&
             entry.first != kPreviousMetadataProperty && entry.first != kOriginsProperty;
    });
    properties.insert_range(model_.config->settings.properties);
  }

  /// With the version's id, so that another engine's change to the view is undone.
  std::string definition_hash(int version_id) const {
    std::string text = std::format("version {}\n", version_id);
    for (const catalog::Table& input : inputs_) {
      text += std::format("schema {} {}\n", input.metadata->uuid, input.metadata->current_schema_id);
    }
    return hash_of_text(text + fingerprint(model_, {}));
  }

  bool redefine(iceberg::ViewMetadata& view) const {
    const std::string query = sql::as_view_query(model_.config->sql);
    const std::vector<iceberg::Field> found = columns_of(query, view.properties);
    iceberg::Schema schema{.fields = apply_contract(run_, model_, found)};
    const std::string stored = sql::with_column_types(std::string(trim(query)), found, schema.fields);
    iceberg::FieldId last_id{};
    iceberg::assign_field_ids(schema.fields, last_id);
    return view.define({.timestamp_ms = run_.lake.clock.now_micros() / 1000,
                        .summary = {{"engine-name", "tarn"}, {std::string(observe::kRunIdKey), run_.run_id}},
                        .representations = {{stored, std::string(sql::kViewDialect)}},
                        .default_namespace = {std::string(project::kGold)}},
                       std::move(schema));
  }

  /// It notes their origins in `properties`.
  std::vector<iceberg::Field> columns_of(const std::string& query, iceberg::Properties& properties) const {
    sql::Engine engine(run_.lake.storage, &run_.lake.catalog,
                       {.database_name = run_.project.name,
                        .folder = run_.project.root,
                        .memory_limit_bytes = run_.project.memory_limit_bytes / 2,
                        .threads = 1,
                        .pinned_tables = inputs_});
    std::vector<iceberg::Field> columns;
    engine.execute(std::format("FROM ({}\n) LIMIT 0", query), [&](sql::Result& result) {
      columns = table::from_arrow(*result.arrow_schema(sql::ForeignTypes::kRefuse));
    });
    Origins origins = Origins::traced(engine.trace(std::format("FROM ({}\n)", query)));
    origins.input_shapes = shapes_of(inputs_);
    properties[kOriginsProperty] = origins.text();
    return columns;
  }

  void commit(iceberg::ViewMetadata next) {
    const auto rename = base_ ? std::nullopt : keep_table_aside(run_.lake.catalog, model_.table());
    commit_view(run_.lake, model_.table(), base_, std::move(next), rename);
    if (rename) report_.notes.push_back(std::format("its table is kept, with its snapshots, as {}", rename->to.full()));
  }

  const observe::RunContext& run_;
  std::optional<catalog::View> base_;
  Model model_;
  observe::StepReport report_;
  std::vector<catalog::Table> inputs_;
};

}  // namespace

observe::StepReport define_view(const observe::RunContext& run, const Model& model,
                                const std::function<void(const iceberg::Schema&)>& review) {
  observe::StepReport report;
  with_context(model.config->file,
               [&] { table::replan_on_conflict(run.lake, [&] { report = ViewDefinition(run, model).run(review); }); });
  return report;
}

ViewState view_state(catalog::Catalog& catalog, const Model& model) {
  return state_of(catalog, {.config = model.config, .inputs = {model.table()}});
}

ViewState state_of(catalog::Catalog& catalog, const Model& model) {
  const Model reader = through_views(catalog, model);
  std::vector<catalog::Table> tables;
  for (const catalog::TableName& name : reader.inputs) {
    if (auto table = catalog.load(name)) tables.push_back(std::move(*table));
  }
  return {fingerprint(reader, tables), !reader.unseen_inputs.empty()};
}

}  // namespace tarn::model
