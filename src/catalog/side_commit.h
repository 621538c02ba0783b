#pragma once

#include "base/clock.h"
#include "base/ids.h"
#include "catalog/catalog.h"
#include "io/storage.h"

namespace tarn::catalog {

/// A side table's part of a commit that is decided, made again for the table as another writer has since left it.
/// Files that it adds or removes follow the other's, but where they depend on files that a compaction has replaced,
/// that compaction is undone. Throws kIo if neither keeps both writers' rows.
TableCommit carry_over(const TableCommit& part, const Table& now, io::Storage& storage, Clock& clock, IdSource& ids);

}  // namespace tarn::catalog
