#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/http.h"
#include "llm/settings.h"

namespace tarn::llm {

struct Prompt {
  std::string instructions;
  std::vector<std::string> turns;           // the user's and the model's in turn, from the user's first to its last
  std::optional<int64_t> max_reply_tokens;  // if fewer than the settings allow will do
};

struct Completion {
  std::string text;
  bool is_cut_off = false;    // at its most tokens
  int64_t tokens = 0;         // of the prompt and the reply; 0 if the server does not say
  int64_t written_bytes = 0;  // of the whole message, with the reasoning that `text` leaves out
};

/// One reply of the model. Throws kIo if none comes or it is malformed; no message repeats the prompt or the key.
Completion complete(const Settings& settings, io::Http& http, const Prompt& prompt);

}  // namespace tarn::llm
