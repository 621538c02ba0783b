#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "iceberg/table_metadata.h"

namespace tarn::iceberg {

/// Marks a table whose writers may not read the whole lake. It is a JSON list of the folders, beside the table's own,
/// that its files may be in.
constexpr std::string_view kConfinedProperty = "tarn.confined";

/// Such a writer's manifest could name another table's files, and so have tarn read them for it.
class Confinement {
 public:
  explicit Confinement(const TableMetadata& metadata);

  /// The table's own comes first. None if it is not confined.
  const std::vector<std::string>& folders() const { return folders_; }
  /// Throws kInvalidData if the table may not have this file.
  void check(std::string_view location) const;

 private:
  std::vector<std::string> folders_;
};

}  // namespace tarn::iceberg
