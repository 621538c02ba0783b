#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "observe/run_context.h"

// The one check engine. A check that cannot run is a result like any other: none of these throws for it. Once
// `stop` is requested, no check that needs SQL can run.
namespace tarn::quality {

/// The project's checks, but for freshness, of those of a commit's tables that gain a snapshot in this run. The
/// snapshot's parent is what readers have.
std::vector<observe::CheckResult> check_staged(const observe::RunContext& run, std::span<const catalog::Table> staged,
                                               const std::stop_token& stop = {});

/// The project's freshness checks of a table as readers have it. They never hold data back.
std::vector<observe::CheckResult> check_freshness(const observe::RunContext& run, const catalog::TableName& table,
                                                  const std::stop_token& stop = {});

/// These checks, on all rows of a table or view as readers have it.
std::vector<observe::CheckResult> check_published(const observe::RunContext& run, const catalog::TableName& table,
                                                  std::span<const project::Check> checks,
                                                  const std::stop_token& stop = {});

/// Likewise, on a table that need not be in the catalog. One without metadata is read by its name.
std::vector<observe::CheckResult> check_loaded(const observe::RunContext& run, const catalog::Table& table,
                                               std::span<const project::Check> checks,
                                               const std::stop_token& stop = {});

/// A volume check finds earlier batches in their snapshots. Before those expire, this notes their sizes in a property
/// of the table. It does nothing to a table without such a check, or to another writer's.
void keep_volume_baseline(const observe::RunContext& run, const catalog::TableName& table);

/// The other tables that a check reads, which are best brought up to date first.
std::vector<catalog::TableName> tables_read(const project::Check& check);

}  // namespace tarn::quality
