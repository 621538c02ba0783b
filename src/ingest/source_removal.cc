#include "ingest/source_removal.h"

#include <format>

#include "ingest/ledger_table.h"
#include "project/table_names.h"
#include "source/landing.h"

namespace tarn::ingest {

int64_t remove_ingested_files(const observe::RunContext& run, const project::TableConfig& config) {
  io::Storage& storage = run.lake.storage;
  const auto files = source::list_landed_files(storage, run.project.root, config.source.path);
  const auto bronze = run.lake.catalog.load(project::bronze_table(config.name));
  if (files.empty() || !bronze) return 0;
  const LedgerTable committed(run, config, table::progress_of(*bronze->metadata));

  int64_t removed = 0;
  for (const source::LandedFile& file : files) {
    const auto now = storage.stat(file.info.location);
    if (!now || !committed.ledger.has_taken_all(file.name, *now)) continue;
    try {
      // A marker left behind would vouch for the next file of this name.
      if (const auto& marker = config.source.marker; marker && marker->contains("{name}")) {
        storage.remove(source::marker_of(file.info.location, *marker));
      }
      storage.remove(file.info.location);
    } catch (const Error& error) {
      throw Error(error.kind(), std::format("{} was ingested, but is still there: {}", file.name, error.what()),
                  "let tarn remove files there; the next run tries again");
    }
    ++removed;
  }
  return removed;
}

}  // namespace tarn::ingest
