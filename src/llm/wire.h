#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "llm/client.h"

// Requests and replies as each protocol spells them. For this folder alone.
namespace tarn::llm {

using Json = nlohmann::json;

/// What a model takes, of the things that some refuse.
struct Dialect {
  bool takes_temperature = true;
  bool takes_instructions = true;  // apart from the user's first turn
  bool takes_max_tokens = true;    // OpenAI's reasoning models want `max_completion_tokens`

  bool operator==(const Dialect&) const = default;
};

/// Where a prompt is posted, and with which credentials.
io::HttpRequest request_for(const Settings& settings);

std::string body_for(const Settings& settings, const Prompt& prompt, const Dialect& dialect);

/// The body of a success. Throws kIo if it is malformed, or the model declined to answer.
Completion read_reply(Settings::Protocol protocol, const std::string& body);

}  // namespace tarn::llm
