#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/sight.h"
#include "llm/client.h"

// What is said to a model that is to write SQL, and how its reply is read. Nothing here is a guard: the policy is.
namespace tarn::agent {

struct SqlPrompt {
  llm::Prompt prompt;
  std::vector<std::string> tables;  // that it describes
};

/// With the few tables that suit the question best. Throws kDenied if the caller may read none.
SqlPrompt sql_prompt(api::Sight& sight, const std::string& question);

void add_correction(llm::Prompt& prompt, const std::string& sql, std::string_view failure);

struct WrittenSql {
  std::string sql;                     // empty if the reply has none that is whole
  std::optional<std::string> refusal;  // the model's reason, if it says that the tables have no answer
};

WrittenSql sql_in(const llm::Completion& reply);

}  // namespace tarn::agent
