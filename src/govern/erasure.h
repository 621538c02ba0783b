#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <unordered_set>
#include <vector>

#include "govern/token.h"

namespace tarn::govern {

/// For tokens and hashes, whose bytes are as good as random.
struct LeadingBytes {
  size_t operator()(const Token& token) const noexcept {
    size_t bytes = 0;
    std::memcpy(&bytes, token.data(), sizeof(bytes));
    return bytes;
  }
};
using TokenSet = std::unordered_set<Token, LeadingBytes>;

/// The rows whose cells in `columns` have one of these hashes.
struct Criterion {
  enum class Kind {
    kKey,    // the table's key
    kMatch,  // the columns that a condition compared, in a table without a key
    kRow,    // all of such a table's columns
  };

  Kind kind = Kind::kKey;
  std::vector<std::string> columns;  // as they were named then; a struct's field after a dot
  TokenSet hashes;
};

/// All that is known of one erased subject. It has no value, and no token.
struct Erasure {
  std::string id;
  int64_t number = 0;  // in the order of recording, from 1
  int64_t recorded_micros = 0;
  std::string table;   // "customers"
  std::string source;  // its path
  std::string bronze_uuid;
  int schema_id = 0;       // bronze's, whose names the criteria have
  int64_t since_hour = 0;  // the lake had nothing of the subject before this ingest hour
  std::vector<Criterion> criteria;
  TokenSet values;  // the hashes of single values, by which the vault's rows and unreadable input are found
};

}  // namespace tarn::govern
