#include "table/thrift_struct.h"

#include "base/error.h"

namespace tarn::table {
namespace {

enum class ThriftType : uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct
};

[[noreturn]] void refuse_thrift() { throw Error(ErrorKind::kInvalidData, "a footer or a page header does not parse"); }

void pass_bytes(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) refuse_thrift();
  bytes.remove_prefix(count);
}

uint8_t take_byte(std::string_view& bytes) {
  const char* first = bytes.data();
  pass_bytes(bytes, 1);
  return static_cast<uint8_t>(*first);
}

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = take_byte(bytes);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  refuse_thrift();
}

int64_t take_zigzag(std::string_view& bytes) {
  const uint64_t value = take_varint(bytes);
  return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
}

struct ListHead {
  uint64_t size;
  ThriftType type;
};

ListHead take_list_head(std::string_view& bytes) {
  const uint8_t head = take_byte(bytes);
  const uint64_t size = head >> 4 == 15 ? take_varint(bytes) : head >> 4;
  if (size > bytes.size()) refuse_thrift();
  const auto type = static_cast<ThriftType>(head & 15);
  return {size, type == ThriftType::kTrue || type == ThriftType::kFalse ? ThriftType::kByte : type};
}

void pass_value(std::string_view& bytes, ThriftType type, int depth);

/// A boolean is in its field's header, and is given as the integer 1 or 0.
void take_fields(std::string_view& bytes, int depth, const auto& visit) {
  int16_t id = 0;
  for (uint8_t head = take_byte(bytes); head != 0; head = take_byte(bytes)) {
    id = static_cast<int16_t>(head >> 4 == 0 ? take_zigzag(bytes) : id + (head >> 4));
    const auto type = static_cast<ThriftType>(head & 15);
    if (type == ThriftType::kTrue || type == ThriftType::kFalse) {
      visit(id, std::string_view(type == ThriftType::kTrue ? "\2" : "\0", 1));
      continue;
    }
    const char* start = bytes.data();
    pass_value(bytes, type, depth + 1);
    visit(id, std::string_view(start, bytes.data()));
  }
}

void pass_value(std::string_view& bytes, ThriftType type, int depth) {
  constexpr int kMostDepth = 32;
  using enum ThriftType;
  if (depth > kMostDepth) refuse_thrift();
  switch (type) {
    case kByte: return pass_bytes(bytes, 1);
    case kI16:
    case kI32:
    case kI64: take_varint(bytes); return;
    case kDouble: return pass_bytes(bytes, sizeof(double));
    case kBinary: return pass_bytes(bytes, take_varint(bytes));
    case kList:
      for (ListHead list = take_list_head(bytes); list.size > 0; --list.size) pass_value(bytes, list.type, depth + 1);
      return;
    case kStruct: return take_fields(bytes, depth, [](int, std::string_view) {});
    default: refuse_thrift();  // Parquet has no sets or maps
  }
}

}  // namespace

ThriftStruct::ThriftStruct(std::string_view& bytes) {
  take_fields(bytes, 0, [&](int id, std::string_view value) {
    if (id >= 0 && id < std::ssize(fields_)) fields_[id] = value;
  });
}

int64_t ThriftStruct::number(int id, std::optional<int64_t> if_absent) const {
  std::string_view value = fields_[id];
  return !has(id) && if_absent ? *if_absent : take_zigzag(value);
}

ThriftStruct ThriftStruct::child(int id) const {
  std::string_view value = fields_[id];
  return ThriftStruct(value);
}

std::vector<ThriftStruct> ThriftStruct::children(int id) const {
  std::string_view value = fields_[id];
  std::vector<ThriftStruct> structs;
  for (ListHead list = take_list_head(value); list.size > 0; --list.size) structs.emplace_back(value);
  return structs;
}

}  // namespace tarn::table
