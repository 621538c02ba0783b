#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace tarn::decode {

/// Ends the position of a Postgres event that names no commit before it, and so says too little of its own commit.
enum class CommitMark : char {
  kNone = 0,
  kUnstated = '-',     // a change without `source.sequence`
  kFirst = '.',        // a change of the first transaction that a connector streamed
  kBeforeFirst = '+',  // a row of the snapshot that a connector began with
};

/// The mark of a position's text.
inline CommitMark commit_mark_of(std::string_view position) {
  const bool is_marked = position.size() > 2 && position.back() < '0' && position[1] == '1';
  return is_marked ? static_cast<CommitMark>(position.back()) : CommitMark::kNone;
}

/// Whether a position's text is of the first epoch of a log.
inline bool is_log_position(std::string_view position) { return position.starts_with("01"); }

/// The text of `_position`, which sorts bytewise as its parts do. After the epoch, from the lowest kind up:
///   `00` and an arrival's numbers, for a full load     `0` and an arrival's numbers
///   `0n` and a series' numbers                         `0s` and the values of `sequence_by`
///   `1` and a log's numbers, then `0` for a snapshot row, else `1`, then any CommitMark
/// Each number is its count of hex digits (0-9, a-g), then those digits.
class Position {
 public:
  /// For an event without a log position: which read of a file it came in, counting from 1, and where in that file.
  static Position arrival(uint64_t read_number, uint64_t offset);
  /// For a row of a full load, which any change beats.
  static Position in_load(const Position& arrival);
  /// For a record or file that its sender numbered. `arrival`, if given, orders those of the same numbers.
  static Position in_series(std::initializer_list<uint64_t> numbers, const Position* arrival = nullptr);
  /// At most eight numbers, the most significant first. A change beats a snapshot row at the same place.
  static Position in_log(std::initializer_list<uint64_t> numbers, bool is_snapshot, uint64_t epoch = 0);
  /// For a change that was logged at `place`, and committed after a log had reached `reached`, which is greater.
  /// It sorts between the snapshot rows and the changes at `reached`.
  static Position committed_after(uint64_t reached, uint64_t place);
  static Position marked(uint64_t place, CommitMark mark);

  /// What text() gave. Throws kInvalidData if it is too long for that.
  static Position from_text(std::string_view text);

  /// Starts a position that the next two calls add values to. They give false once it is too long.
  static Position by_values();
  /// A decimal number such as "-12.50" or "1.25e+01". Equal numbers give equal text.
  bool add_decimal(std::string_view number);
  /// Text, which sorts by its bytes and after all numbers. But a decimal number sorts as that, and so do letters and
  /// digits that start with a digit: by their length without leading zeros, and then by their bytes.
  bool add_text(std::string_view text);
  bool add_bytes(std::string_view bytes);

  std::string_view text() const { return {text_.data(), size_}; }

 private:
  static Position of_kind(std::string_view kind, uint64_t epoch = 0);
  void add_symbol(char symbol) { text_[size_++] = symbol; }
  void add_symbols(std::string_view symbols);
  void add_number(uint64_t number);
  bool add_digits(bool is_negative, std::string_view whole, std::string_view fraction, int exponent);

  std::array<char, 256> text_;
  size_t size_ = 0;
};

}  // namespace tarn::decode
