#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/commands.h"

// What the commands do for the project's `sources`.
namespace tarn::cli {

/// `options.table` may name a source, for all its tables.
int resync_command(const GlobalOptions& global, const RepairOptions& options);

/// `tarn check --reconcile`
int reconcile_command(const GlobalOptions& global, const CheckOptions& options);

/// `tarn add SOURCE`
int add_source_tables(const project::Project& project, const project::DatabaseSource& source,
                      const GlobalOptions& global, const AddOptions& options);

/// Asks each source about its slot. One that does not answer has an `error`.
nlohmann::ordered_json sources_as_json(const project::Project& project);
void print_sources(const nlohmann::ordered_json& sources);

}  // namespace tarn::cli
