#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "avro/compression.h"
#include "avro/decoder.h"
#include "avro/encoder.h"
#include "avro/schema.h"
#include "base/ids.h"

// Avro's object container files: a header with the schema, then compressed blocks of records.
namespace tarn::avro {

constexpr std::string_view kMagic = "Obj\x01";
constexpr size_t kSyncMarkerBytes = 16;

using Metadata = std::map<std::string, std::string, std::less<>>;

/// Reads a file that is in memory and outlives the reader. Throws kInvalidData for a corrupt one.
/// A file that was cut exactly between two blocks is valid Avro: only the caller can know that records are missing.
class ContainerReader {
 public:
  explicit ContainerReader(std::string_view file);

  const Metadata& metadata() const { return metadata_; }
  const Schema& schema() const { return *schema_; }
  const SchemaPtr& shared_schema() const { return schema_; }

  /// Calls `read_record` for each record, which it must take off the decoder whole. Views last only for that call.
  void read_records(const std::function<void(Decoder&)>& read_record) const { read_blocks(blocks_, read_record); }

  /// For a file of which only the start was given: where its blocks begin, and the records of some whole ones.
  size_t header_bytes() const { return header_bytes_; }
  void read_blocks(Decoder blocks, const std::function<void(Decoder&)>& read_record) const;

 private:
  Decoder blocks_;
  Metadata metadata_;
  SchemaPtr schema_;
  Codec codec_ = Codec::kNull;
  std::string_view sync_marker_;
  size_t header_bytes_ = 0;
};

/// Builds a deflate-compressed file in memory.
class ContainerWriter {
 public:
  ContainerWriter(std::string_view schema_json, Metadata metadata, IdSource& ids);

  /// Where to write one more record, whole, before the next call.
  Encoder& next_record();

  /// Of the header and the blocks that are complete.
  size_t size_bytes() const { return file_.size_bytes(); }

  std::string finish() &&;

 private:
  void end_block();

  std::string sync_marker_;
  Encoder file_;
  Encoder block_;
  int64_t block_records_ = 0;
};

}  // namespace tarn::avro
