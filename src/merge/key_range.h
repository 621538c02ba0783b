#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "merge/file_set.h"

// What statistics tell of some changes, so that stored rows need not be read.
namespace tarn::merge {

/// Matches every key of `changes`, in a table of `schema`.
iceberg::Filter key_range_of(const FileSet& changes, std::span<const std::string> key, const iceberg::Schema& schema);

/// No change has a lower position. None up to `last_snapshot`, where a lower one may yet win (open_transaction.h).
std::optional<std::string> earliest_position_of(const FileSet& changes, std::string_view last_snapshot);

/// No row of a file or a row group has a higher position.
std::optional<std::string> latest_position_of(const iceberg::DataFile& stats, const iceberg::Schema& schema);

}  // namespace tarn::merge
