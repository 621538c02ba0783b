#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "llm/client.h"

namespace tarn::quality {

/// Asks a model whether texts meet a rule. Each text has a request of its own, so none bears on another's verdict.
class RuleJudge {
 public:
  enum class Answer { kYes, kNo, kNoVerdict, kCutOff, kOverBudget };

  RuleJudge(const llm::Settings& settings, io::Http& http, std::string rule, int64_t budget_tokens)
      : settings_(settings), http_(http), rule_(std::move(rule)), budget_tokens_(budget_tokens) {}

  /// Nothing if what is left of the budget may not pay for it. Throws kIo unless the model gives a verdict.
  /// A verdict that this process has had before is free, and for some minutes so is any other reply.
  std::optional<bool> meets_rule(std::string_view text);

  int64_t spent_tokens() const { return spent_tokens_; }

 private:
  /// Nothing if it was not asked, for want of budget.
  std::optional<Answer> ask_model(std::string_view text);

  const llm::Settings& settings_;
  io::Http& http_;
  std::string rule_;
  int64_t budget_tokens_;
  int64_t spent_tokens_ = 0;
};

}  // namespace tarn::quality
