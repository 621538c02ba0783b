#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "govern/token_key.h"
#include "project/project.h"
#include "table/data_writer.h"
#include "table/table_draft.h"

// The side table of tokens and their encrypted originals, which all tables of a lake share. It is only appended to, so
// writers do not conflict, and a token may have several rows, all alike.
namespace tarn::govern {

catalog::TableName vault_name();
table::TableDefinition vault_definition();

/// The vault's property that tells which key it was made with.
constexpr std::string_view kFingerprintProperty = "tarn.key-fingerprint";

/// None if no key has been used yet.
std::optional<std::string> key_fingerprint(const iceberg::TableMetadata& vault);

/// Writes new files of the vault. For one thread at a time. Destroying it before finish() removes its files.
class VaultWriter {
 public:
  /// The arguments must outlive it.
  VaultWriter(const table::Lake& lake, const iceberg::TableMetadata& vault, const TokenKey& key, int64_t memory_bytes);

  void add(const Token& token, std::string_view original);

  std::vector<iceberg::DataFile> finish();

 private:
  void flush();

  const iceberg::Schema& schema_;
  const TokenKey& key_;
  table::DataWriter writer_;
  Originals waiting_;
};

/// The vault as it is at one moment.
class VaultReader {
 public:
  /// Throws kNotFound if the lake has no vault, and kProject unless the project has its key.
  VaultReader(const project::Project& project, const table::Lake& lake);

  /// The originals of those tokens that it has, in one pass. Throws kInvalidData if a token has only damaged rows.
  std::map<Token, std::string> find(std::span<const Token> tokens) const;

 private:
  io::Storage& storage_;
  catalog::Table table_;
  TokenKey key_;
};

}  // namespace tarn::govern
