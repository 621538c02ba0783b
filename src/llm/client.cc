#include "llm/client.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/error.h"

namespace tarn::llm {

Completion complete(const Settings& settings, io::Http& http, const Prompt& prompt) {
  using Json = nlohmann::json;
  Json messages = Json::array({{{"role", "system"}, {"content", prompt.instructions}}});
  for (const auto& [index, text] : std::views::enumerate(prompt.turns))
    messages.push_back({{"role", index % 2 == 0 ? "user" : "assistant"}, {"content", text}});
  const Json body = {{"model", settings.model},
                     {"messages", messages},
                     {"max_tokens", std::min(settings.max_reply_tokens, prompt.max_reply_tokens.value_or(INT64_MAX))}};
  io::HttpRequest request{.url = settings.url + "/chat/completions",
                          .headers = {{"Content-Type", "application/json"}},
                          .trusted_certificates = settings.trusted_certificates,
                          .timeout = settings.timeout};
  if (!settings.api_key.empty()) request.headers.emplace_back("Authorization", "Bearer " + settings.api_key);
  const io::HttpResponse response = http.post(request, body.dump(-1, ' ', false, Json::error_handler_t::replace));
  if (response.status != 200) throw Error(ErrorKind::kIo, std::format("the model answered {}", response.status));
  try {
    const Json choice = Json::parse(response.body).at("choices").at(0);
    return {.text = choice.at("message").at("content"), .is_cut_off = choice.value("finish_reason", "") == "length"};
  } catch (const Json::exception&) {
    throw Error(ErrorKind::kIo, "the model's reply is malformed");
  }
}

}  // namespace tarn::llm
