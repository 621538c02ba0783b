#include "model/view_inputs.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/view_metadata.h"
#include "sql/query_inputs.h"
#include "sql/view_query.h"
#include "table/table_draft.h"

namespace tarn::model {
namespace {

class ViewExpander {
 public:
  ViewExpander(catalog::Catalog& catalog, Model model)
      : catalog_(catalog), view_names_(catalog.list_views()), model_(std::move(model)) {}

  Model expand() && {
    const std::vector<catalog::TableName> travelled = std::exchange(model_.travelled_inputs, {});
    for (const catalog::TableName& input : std::exchange(model_.inputs, {})) {
      add(input, std::ranges::contains(travelled, input));
    }
    return std::move(model_);
  }

 private:
  /// An AT clause on a view holds for the tables under it.
  void add(const catalog::TableName& name, bool travels) {
    const bool newly_travels = travels && !std::ranges::contains(model_.travelled_inputs, name);
    if (newly_travels) model_.travelled_inputs.push_back(name);
    const bool is_known_view = std::ranges::contains(model_.views, name, &catalog::View::name);
    if (std::ranges::contains(model_.inputs, name) || (is_known_view && !newly_travels)) return;
    const auto view = std::ranges::contains(view_names_, name) ? catalog_.load_view(name) : std::nullopt;
    if (!view) {
      model_.inputs.push_back(name);
      return;
    }
    if (!is_known_view) model_.views.push_back(*view);
    const sql::QueryInputs found =
        with_context(name.full(), [&] { return sql::find_inputs(view->metadata->current().sql(sql::kViewDialect)); });
    model_.unseen_inputs.append_range(found.others);
    for (const sql::TableMention& mention : found.tables) {
      add(spelling_in_catalog({mention.space.empty() ? name.space : mention.space, mention.name}),
          travels || mention.travels);
    }
  }

  catalog::TableName spelling_in_catalog(const catalog::TableName& name) {
    if (all_names_.empty()) {
      all_names_ = catalog_.list_tables();
      all_names_.append_range(view_names_);
    }
    if (std::ranges::contains(all_names_, name)) return name;
    const auto found = std::ranges::find_if(
        all_names_, [&](const catalog::TableName& known) { return equal_ignoring_case(known.full(), name.full()); });
    return found != all_names_.end() ? *found : name;
  }

  catalog::Catalog& catalog_;
  std::vector<catalog::TableName> view_names_;
  std::vector<catalog::TableName> all_names_;
  Model model_;
};

}  // namespace

Model through_views(catalog::Catalog& catalog, Model model) { return ViewExpander(catalog, std::move(model)).expand(); }

std::optional<std::vector<catalog::Table>> load_inputs(catalog::Catalog& catalog, const Model& model,
                                                       observe::StepReport& report) {
  std::vector<catalog::Table> inputs;
  for (const catalog::TableName& name : model.inputs) {
    std::optional<catalog::Table> input = catalog.load(name);
    if (!input || table::has_only_held_data(*input->metadata)) {
      report.status = observe::StepStatus::kSkipped;
      report.notes.push_back(std::format("{} does not exist yet", name.full()));
      return std::nullopt;
    }
    inputs.push_back(std::move(*input));
  }
  return inputs;
}

}  // namespace tarn::model
