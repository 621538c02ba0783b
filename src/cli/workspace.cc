#include "cli/workspace.h"

#include "catalog/postgres_catalog.h"
#include "catalog/sqlite_catalog.h"
#include "maintain/moved_tables.h"

namespace tarn::cli {

Workspace::Workspace(const GlobalOptions& options)
    : project_(project::load_project(options.directory, options.environment)),
      storage_(project_.storage),
      catalog_(project_.catalog_file.empty()
                   ? catalog::open_postgres_catalog(project_.catalog_url, project_.name, storage_, clock_, ids_)
                   : catalog::open_sqlite_catalog(project_.catalog_file, project_.name, storage_, clock_, ids_)) {}

table::Lake Workspace::lake() {
  if (!is_lake_checked_) maintain::refuse_displaced_lake(project_, unchecked_lake());
  is_lake_checked_ = true;
  return unchecked_lake();
}

}  // namespace tarn::cli
