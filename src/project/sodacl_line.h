#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "project/check.h"

// The grammar of one line of SodaCL: a check, a threshold or a section's header.
namespace tarn::project {

/// Throws kProject. Whoever reads a check or a section catches it, and knows the place.
[[noreturn]] void refuse_sodacl(std::string message);

/// `amount`, `"Order Date"`, `address.city` or `silver.orders`, without its quotes.
struct SodaName {
  std::vector<std::string> parts;

  bool is_simple() const { return parts.size() == 1; }
  std::string text() const;
  std::string sql() const;
};

struct SodaMetric {
  std::string name;
  std::vector<SodaName> arguments;
};

struct SodaThreshold {
  enum class Unit { kNone, kPercent, kSeconds };

  Range range;
  Unit unit = Unit::kNone;
};

/// Takes a line apart from the left. What does not find what it reads refuses the line, and never quotes it, since it
/// may hold a variable's value.
class SodaLine {
 public:
  explicit SodaLine(std::string text) : text_(std::move(text)) {}

  /// Passes these words or signs if they are next. Any white space serves for a space.
  bool accept(std::string_view words);
  void expect(std::string_view words);
  bool at_end();
  void expect_end();

  SodaName name();
  /// `a`, `(a)` or `(a, b)`
  std::vector<SodaName> names();
  /// `[daily]` gives "daily". Empty if there is none.
  std::string filter_name();
  SodaMetric metric();
  /// The rest of the line.
  SodaThreshold threshold();

 private:
  char peek();
  std::string_view take_until(std::string_view stops);
  std::string name_part();
  double bound(SodaThreshold::Unit& unit);
  SodaThreshold between();

  std::string text_;
  size_t at_ = 0;
};

}  // namespace tarn::project
