#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace tarn::llm {

struct Settings {
  enum class Protocol { kOpenAi, kBedrock };

  Protocol protocol = Protocol::kOpenAi;
  std::string model;
  std::string url;  // with no slash at its end; empty for Bedrock's own in `region`
  std::string api_key;
  std::string region;                // empty: AWS's usual one
  std::string trusted_certificates;  // a PEM file; empty for the default authorities
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  int64_t max_reply_tokens = 1024;
};

}  // namespace tarn::llm
