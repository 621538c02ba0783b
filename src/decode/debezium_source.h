#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "decode/change_sink.h"
#include "decode/position.h"
#include "decode/scalar.h"

namespace tarn::decode {

/// What a change's `source` block says of where and when it happened, for any connector.
class DebeziumSource {
 public:
  enum class Field {
    kOther,
    kSnapshot,
    kTime,
    kCommitTime,
    // Postgres
    kLsn,
    kSequence,
    // MySQL
    kFile,
    kPos,
    kRow,
    // SQL Server
    kCommitLsn,
    kChangeLsn,
    kSerial,
    // Oracle
    kScn,
    kCommitScn,
    kRedoAddress,
    kSsn,
  };

  static Field field_named(std::string_view name);

  /// False if the value is not in the field's form.
  bool take(Field field, const Scalar& value);
  /// A quicker take() for a whole number. False, and takes nothing, unless the field is a plain number.
  bool take_integer(Field field, int64_t value);

  bool is_snapshot() const { return is_snapshot_; }
  bool is_snapshot_row(Operation operation) const {
    return operation == Operation::kRead || (operation == Operation::kCreate && is_snapshot_);
  }
  /// `arrival` if the block has none. Events sort alike whichever of the optional fields they have.
  Position position(bool is_snapshot_row, const Position& arrival) const;
  std::optional<int64_t> commit_micros() const;

 private:
  using Triple = std::array<uint64_t, 3>;

  bool has(Field field) const { return (present_ >> static_cast<int>(field) & 1) != 0; }
  uint64_t number(Field field) const { return numbers_[static_cast<size_t>(field)]; }
  void set(Field field, uint64_t value);
  void take_sequence(std::string_view text);
  Position postgres_position(bool is_snapshot_row) const;

  uint32_t present_ = 0;
  bool is_snapshot_ = false;
  bool is_incremental_ = false;
  bool states_sequence_ = false;
  std::array<uint64_t, static_cast<size_t>(Field::kSsn) + 1> numbers_{};  // of kSequence: the last commit before
  Triple commit_lsn_{};
  Triple change_lsn_{};
  Triple redo_address_{};
};

/// Whether Debezium's flattening adds a field of this name to a row, such as `__op` or `__source_ts_ms`.
bool is_flattening_field(std::string_view name);

}  // namespace tarn::decode
