#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tarn::table {

/// A view of one struct in Thrift's compact protocol, which allocates nothing. Parquet's own classes take ten times as
/// long over a footer, which is most of a small file. Every member throws kInvalidData for bytes that do not parse.
class ThriftStruct {
 public:
  /// Takes it off the start of `bytes`. Fields with ids above 15 are passed over.
  explicit ThriftStruct(std::string_view& bytes);

  bool has(int id) const { return fields_[id].data() != nullptr; }
  /// Of an integer, an enum or a boolean, which must be there unless there is a default.
  int64_t number(int id, std::optional<int64_t> if_absent = std::nullopt) const;
  /// A field as it is encoded.
  std::string_view bytes(int id) const { return fields_[id]; }
  ThriftStruct child(int id) const;
  std::vector<ThriftStruct> children(int id) const;

 private:
  std::array<std::string_view, 16> fields_{};
};

}  // namespace tarn::table
