#include "model/kept_table.h"

#include <format>
#include <utility>
#include <vector>

#include "base/error.h"
#include "catalog/forwarding_catalog.h"
#include "model/view_commit.h"
#include "project/table_names.h"

namespace tarn::model {
namespace {

/// A catalog in which one kept table answers to the name that it will have.
class KeptTableCatalog final : public catalog::ForwardingCatalog {
 public:
  KeptTableCatalog(catalog::Catalog& real, catalog::TableName name) : ForwardingCatalog(real), name_(std::move(name)) {}

  catalog::Placement place_table(const catalog::TableName& name, std::string location) override {
    return real().place_table(stored_name(name), std::move(location));
  }

  std::optional<catalog::Table> load(const catalog::TableName& name) override {
    std::optional<catalog::Table> table = real().load(stored_name(name));
    if (table) table->name = name;
    return table;
  }

  catalog::CommitResult commit(std::span<const catalog::TableCommit> commits) override {
    std::vector<catalog::TableCommit> renamed(commits.begin(), commits.end());
    for (catalog::TableCommit& commit : renamed) commit.name = stored_name(commit.name);
    catalog::CommitResult result = real().commit(renamed);
    for (size_t i = 0; i < result.tables.size(); ++i) result.tables[i].name = commits[i].name;
    return result;
  }

 private:
  catalog::TableName stored_name(const catalog::TableName& name) const {
    return name == name_ ? project::kept_table(name.name) : name;
  }

  catalog::TableName name_;
};

void change_pointer(catalog::Catalog& catalog, const catalog::PointerSwap& swap) {
  const catalog::CommitResult result = catalog.repoint({&swap, 1});
  if (result.outcome != catalog::CommitOutcome::kLanded) throw Error(ErrorKind::kConflict, result.reason);
}

/// Where a catalog has no transactions, a rename may have stopped with the table under its old name, or under both.
void finish_rename(catalog::Catalog& catalog, const catalog::TableName& from, const catalog::TableName& to) {
  const auto old = catalog.load(from);
  if (!old) return;
  const auto renamed = catalog.load(to);
  if (renamed && renamed->metadata_location != old->metadata_location) return;
  if (!renamed) change_pointer(catalog, {to, std::nullopt, old->metadata_location});
  change_pointer(catalog, {from, old->metadata_location, std::nullopt});
}

void replace_view(const table::Lake& lake, const catalog::TableName& name) {
  table::replan_on_conflict(lake, [&] {
    const auto view = lake.catalog.load_view(name);
    if (!view) return finish_rename(lake.catalog, project::kept_table(name.name), name);
    const auto kept = lake.catalog.load(project::kept_table(name.name));
    if (kept) commit_view(lake, name, view, std::nullopt, catalog::TableRename{*kept, name});
  });
}

}  // namespace

std::optional<catalog::TableRename> keep_table_aside(catalog::Catalog& catalog, const catalog::TableName& name) {
  catalog::TableName kept = project::kept_table(name.name);
  if (catalog.load(kept)) finish_rename(catalog, name, kept);
  auto table = catalog.load(name);
  if (!table) return std::nullopt;
  // Runs that overlapped while it last became a table may have left one.
  for (int number = 2; catalog.load(kept); ++number)
    kept.name = std::format("{}_{}", project::kept_table(name.name).name, number);
  return catalog::TableRename{std::move(*table), std::move(kept)};
}

std::optional<catalog::Table> load_own_or_kept(catalog::Catalog& catalog, const catalog::TableName& name) {
  if (auto own = catalog.load(name)) return own;
  return catalog.load_view(name) ? catalog.load(project::kept_table(name.name)) : std::nullopt;
}

observe::StepReport build_in_place_of_view(
    const observe::RunContext& run, const catalog::TableName& name, Reuse reuse,
    const std::function<observe::StepReport(const observe::RunContext&, Reuse)>& build) {
  if (!run.lake.catalog.load_view(name)) {
    table::replan_on_conflict(run.lake, [&] { finish_rename(run.lake.catalog, project::kept_table(name.name), name); });
    return build(run, reuse);
  }
  KeptTableCatalog catalog(run.lake.catalog, name);
  observe::StepReport report = build({.project = run.project,
                                      .lake = {run.lake.storage, catalog, run.lake.clock, run.lake.ids},
                                      .executor = run.executor,
                                      .observer = run.observer,
                                      .run_id = run.run_id,
                                      .started_micros = run.started_micros,
                                      .is_rehearsal = run.is_rehearsal,
                                      .allows_breaking_changes = run.allows_breaking_changes},
                                     Reuse::kNothing);
  if (report.status == observe::StepStatus::kDone) {
    replace_view(run.lake, name);
    report.notes.emplace_back("it is now a table, in place of the view");
  } else if (report.status == observe::StepStatus::kHeld) {
    report.notes.emplace_back("it stays a view until its checks pass");
  }
  return report;
}

}  // namespace tarn::model
