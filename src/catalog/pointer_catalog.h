#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/error.h"
#include "base/ids.h"
#include "catalog/catalog.h"
#include "io/storage.h"

namespace tarn::catalog {

/// A database that holds only the location of each table's and view's current metadata file. Safe to call from any
/// thread.
class PointerStore {
 public:
  virtual ~PointerStore() = default;

  /// Sorted.
  virtual std::vector<std::string> list_namespaces() = 0;
  virtual std::vector<TableName> list(PointerKind kind);

  virtual JdbcNamespaces* namespaces() { return nullptr; }

  virtual std::optional<std::string> find(const TableName& name, PointerKind kind) = 0;
  /// As Catalog::pointers().
  virtual std::vector<Pointer> all() = 0;

  /// Whether any pointer is to a file of this name, as that of a table registered twice may be. In doubt, yes.
  virtual bool may_point_at(std::string_view /*file_name*/) { return true; }

  /// Throws if `location` was left behind when this store was copied or moved, and so belongs to another lake.
  virtual void check_not_left_behind(const TableName& name, const std::string& location) = 0;

  /// Makes all the swaps, in order, or none, and leaves the result's tables empty. It throws only where none can have
  /// been made.
  virtual CommitResult swap(std::span<const PointerSwap> swaps) = 0;
};

CommitResult lost_race(const TableName& name);

/// For a swap that would make a table where there is a view, or a view where there is a table.
Error name_taken_error(const PointerSwap& swap);

/// A catalog that applies updates and writes metadata files itself, and then swaps the pointers to them. Where
/// `write.metadata.delete-after-commit.enabled` is set, it then removes the files that have left the metadata log.
std::unique_ptr<Catalog> make_pointer_catalog(std::unique_ptr<PointerStore> pointers, io::Storage& storage,
                                              Clock& clock, IdSource& ids);

}  // namespace tarn::catalog
