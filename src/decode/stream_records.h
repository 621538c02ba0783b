#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "decode/avro_messages.h"
#include "decode/json_records.h"

namespace tarn::decode {

/// What the next tombstone of a partition needs of the records before it.
struct PartitionTail {
  std::string log_position;            // of the last event that had one
  std::optional<int64_t> deleted_key;  // CRC-32 of the last record's key, if that was a delete with a value

  bool operator==(const PartitionTail&) const = default;
};

/// Decodes the records of a topic or a stream. One that is at fault is rejected, with its offset for a line.
class StreamRecords {
 public:
  /// `rows` must outlive it.
  StreamRecords(RowBuilder& rows, SchemaLookup lookup);

  /// A tombstone deletes its key, unless the record just before it did. Compaction may have taken that delete away, and
  /// its log position with it, so the tombstone gets the last one of its partition.
  void read(int64_t offset, int64_t time_micros, std::optional<std::string_view> key,
            std::optional<std::string_view> value, PartitionTail& tail);

  /// A record that was rejected before. On false the caller rejects it again.
  bool replay(const Rejection& rejection);

 private:
  /// What a rejected record is stored with.
  struct Context {
    int64_t time_micros = 0;
    bool is_avro = false;  // the payload is still in the wire format
    bool is_tombstone = false;
    std::string log_position;
  };

  bool accept(std::string_view payload, int64_t offset, Context& context);
  bool accept_tombstone(int64_t offset, const Context& context);
  std::string_view padded_text();

  RowBuilder& rows_;
  JsonRecords json_;
  AvroMessages avro_;
  std::string text_;  // of the record at hand, as JSON
};

}  // namespace tarn::decode
