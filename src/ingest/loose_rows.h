#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "decode/change_sink.h"
#include "project/table_config.h"

// What can be made of rejected input, which may be broken in any way, without a contract.
namespace tarn::ingest {

struct LooseRow {
  /// The values that are not null, as written. Names are in lower case, with a dot before a struct's field.
  std::map<std::string, std::string, std::less<>> cells;
  bool is_sure = true;  // that each value is under its own name
};

/// A change event may have several: the row before and after, and its key.
std::vector<LooseRow> read_loosely(const project::SourceConfig& source, decode::FileKind kind,
                                   const decode::Rejection& rejection);

/// The pieces of text between quotes, brackets and delimiters, and then their words.
std::vector<std::string_view> pieces_of(std::string_view text);

}  // namespace tarn::ingest
