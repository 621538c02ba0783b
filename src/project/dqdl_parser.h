#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "project/problems.h"

// The syntax of AWS Glue's Data Quality Definition Language.
namespace tarn::project {

struct DqdlOperand {
  enum class Kind { kNumber, kDuration, kText, kNow, kNull, kEmpty, kWhitespace };

  Kind kind = Kind::kNull;
  std::string text;   // a number as it is written, or text without its quotes
  double number = 0;  // a duration's seconds, or how many are added to now
};

struct DqdlCondition {
  std::string comparison;  // < <= > >= between in matches. `= x` is `in [x]`
  bool is_negated = false;
  std::vector<DqdlOperand> operands;
};

struct DqdlRule {
  std::string type;  // or "and" or "or", with `parts`
  std::string written;
  Place place;
  std::vector<std::string> parameters;
  std::optional<DqdlCondition> condition;
  std::string where;
  std::optional<DqdlCondition> threshold;
  std::vector<DqdlRule> parts;
};

/// The rules of every `Rules = [...]`, up to the first fault of syntax.
std::vector<DqdlRule> parse_dqdl(std::string_view text, const std::string& file, Problems& problems);

}  // namespace tarn::project
