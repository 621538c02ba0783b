#include "govern/vault.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <format>
#include <memory>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/units.h"
#include "govern/key_source.h"
#include "table/cells.h"
#include "table/table_reader.h"

namespace tarn::govern {
namespace {

constexpr int64_t kWaitingOriginalsBytes = 128 * kKiB;

catalog::Table load_vault(const table::Lake& lake) {
  auto vault = lake.catalog.load(vault_name());
  if (vault) return std::move(*vault);
  throw Error(ErrorKind::kNotFound, std::format("this lake has no tokens: {} does not exist", vault_name().full()),
              "give a column `pii: tokenize`, and run `tarn run`");
}

TokenKey key_for_reading(const project::Project& project, const iceberg::TableMetadata& vault) {
  io::CurlHttp http;
  return load_token_key(project, key_fingerprint(vault), NewKey::kForget, http);
}

}  // namespace

catalog::TableName vault_name() { return {std::string(project::kState), "vault"}; }

table::TableDefinition vault_definition() {
  auto columns = iceberg::parse_type("struct<token: fixed[16], ciphertext: binary>").fields;
  for (iceberg::Field& column : columns) column.required = true;
  // Both columns are random, so they do not compress, and their bounds would never skip a file.
  return {.columns = std::move(columns),
          .properties = {{"write.metadata.metrics.default", "counts"},
                         {"write.parquet.compression-codec", "uncompressed"}}};
}

std::optional<std::string> key_fingerprint(const iceberg::TableMetadata& vault) {
  if (const auto found = vault.properties.find(kFingerprintProperty); found != vault.properties.end()) {
    return found->second;
  }
  if (vault.head() == nullptr) return std::nullopt;
  throw Error(ErrorKind::kInvalidData,
              std::format("{} has lost its property {}", vault_name().full(), kFingerprintProperty),
              "set it again, as an earlier metadata file of the table has it");
}

VaultWriter::VaultWriter(const table::Lake& lake, const iceberg::TableMetadata& vault, const TokenKey& key,
                         int64_t memory_bytes)
    : schema_(vault.schema()), key_(key), writer_(lake.storage, lake.ids, vault, memory_bytes) {}

void VaultWriter::add(const Token& token, std::string_view original) {
  waiting_.add(token, original);
  if (std::ssize(waiting_.bytes) >= kWaitingOriginalsBytes) flush();
}

void VaultWriter::flush() {
  if (waiting_.tokens.empty()) return;
  Originals originals = std::exchange(waiting_, {});
  key_.encrypt(originals);
  const int64_t rows = std::ssize(originals.tokens);
  const auto ciphertexts =
      std::make_shared<arrow::BinaryArray>(rows, arrow::Buffer::FromVector(std::move(originals.offsets)),
                                           arrow::Buffer::FromString(std::move(originals.bytes)));
  const auto form = table::to_arrow(iceberg::Schema{.fields = vault_definition().columns});
  const auto tokens = std::make_shared<arrow::FixedSizeBinaryArray>(
      form->field(0)->type(), rows, arrow::Buffer::FromVector(std::move(originals.tokens)));
  writer_.write(table::conform(arrow::RecordBatch::Make(form, rows, {tokens, ciphertexts}), schema_));
}

std::vector<iceberg::DataFile> VaultWriter::finish() {
  flush();
  return writer_.finish();
}

VaultReader::VaultReader(const project::Project& project, const table::Lake& lake)
    : storage_(lake.storage), table_(load_vault(lake)), key_(key_for_reading(project, *table_.metadata)) {}

std::map<Token, std::string> VaultReader::find(std::span<const Token> tokens) const {
  std::unordered_set<std::string_view> wanted;
  for (const Token& token : tokens) wanted.insert(bytes_of(token));

  std::map<Token, std::string> originals;
  std::set<Token> damaged;
  const auto search = [&](const table::Batch& stored) {
    const table::Batch batch = table::conform(stored, iceberg::Schema{.fields = vault_definition().columns});
    const table::Cells stored_tokens(batch->column(0));
    const table::Cells ciphertexts(batch->column(1));
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (stored_tokens.is_null(row) || ciphertexts.is_null(row)) continue;
      if (!wanted.contains(stored_tokens.bytes(row))) continue;
      const auto token = stored_tokens.as<Token>(row);
      if (auto original = key_.decrypt(token, ciphertexts.bytes(row))) {
        originals.emplace(token, std::move(*original));
        wanted.erase(bytes_of(token));
      } else {
        damaged.insert(token);
      }
    }
  };

  const iceberg::TableMetadata& vault = *table_.metadata;
  for (const iceberg::ScanFile& file : iceberg::plan_scan(storage_, vault, {.snapshot = vault.head()}).files) {
    if (wanted.empty()) break;
    table::read_rows(storage_, vault, {.files = {file}}, vault.schema(), search);
  }
  for (const Token& token : damaged) {
    if (originals.contains(token)) continue;
    throw Error(ErrorKind::kInvalidData,
                std::format("{}: the row of {} has been altered", vault_name().full(), bytes_of(format_token(token))),
                "restore the table, or ingest that value again");
  }
  return originals;
}

}  // namespace tarn::govern
