#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tarn::avro {

enum class Kind {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kRecord,
  kArray,
  kMap,
  kUnion,
};

struct Schema;
/// Every use of a named type shares its definition.
using SchemaPtr = std::shared_ptr<const Schema>;

struct Field {
  std::string name;
  std::optional<int32_t> id;  // Iceberg's `field-id`
  SchemaPtr schema;
};

/// The schema that data was written with. It says how to decode; a reader picks the fields that it wants.
struct Schema {
  Kind kind = Kind::kNull;
  std::string name;  // fixed, enum and record: with its namespace
  std::string logical_type;
  std::string connect_name;  // the logical type that Kafka Connect gave it
  int precision = 0;         // a decimal's
  int scale = 0;
  size_t size_bytes = 0;             // fixed
  std::vector<std::string> symbols;  // enum
  std::vector<Field> fields;         // record
  SchemaPtr items;                   // an array's items or a map's values
  std::vector<SchemaPtr> branches;   // union
};

/// "long", "record".
std::string_view to_string(Kind kind);

/// Throws kInvalidData for a malformed or absurdly large schema, and kUnsupported for a recursive one.
SchemaPtr parse_schema(std::string_view json);

}  // namespace tarn::avro
