#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "avro/schema.h"

namespace tarn::decode {

/// A registry's schema of that id, as JSON; nothing if it has none. Throws kIo if it does not answer.
using SchemaLookup = std::function<std::optional<std::string>(uint32_t id)>;

/// Turns messages in Confluent's wire format into the JSON that Kafka Connect would have written, schema part and all.
/// So Avro has the types of Debezium's JSON, and a rejected message can be read.
class AvroMessages {
 public:
  explicit AvroMessages(SchemaLookup lookup) : lookup_(std::move(lookup)) {}

  /// Appends to `json`. Throws kInvalidData or kUnsupported for a message that is at fault.
  void transcode(std::string_view message, std::string& json);

 private:
  struct Known {
    avro::SchemaPtr schema;
    std::string head;  // of the JSON, up to the payload; empty if the schema is no record
  };

  const Known& known(uint32_t id);

  SchemaLookup lookup_;
  std::map<uint32_t, Known> schemas_;
};

}  // namespace tarn::decode
