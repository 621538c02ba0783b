#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "avro/decoder.h"

namespace tarn::decode {

/// A registry's schema of that id, as JSON; nothing if it has none. Throws kIo if it does not answer.
using SchemaLookup = std::function<std::optional<std::string>(uint32_t id)>;

/// Turns values of one schema into the JSON that Kafka Connect would have written, schema part and all. So Avro has the
/// types of Debezium's JSON, and a rejected value can be read.
class AvroAsJson {
 public:
  explicit AvroAsJson(avro::SchemaPtr schema);

  /// Takes a value off `in`, and appends to `json`. Throws kInvalidData for one that is at fault.
  void transcode(avro::Decoder& in, std::string& json) const;

 private:
  avro::SchemaPtr schema_;
  std::string head_;  // of the JSON, up to the payload; empty if the schema is no record
};

/// Messages in Confluent's wire format.
class AvroMessages {
 public:
  explicit AvroMessages(SchemaLookup lookup) : lookup_(std::move(lookup)) {}

  /// Appends to `json`. Throws kInvalidData or kUnsupported for a message that is at fault.
  void transcode(std::string_view message, std::string& json);

 private:
  const AvroAsJson& known(uint32_t id);

  SchemaLookup lookup_;
  std::map<uint32_t, AvroAsJson> schemas_;
};

}  // namespace tarn::decode
