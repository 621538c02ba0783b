#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "api/sight.h"

// The messages of the Model Context Protocol, whatever carries them. No state is kept between two, so the revisions
// that start with `initialize` and those that do not are served side by side.
namespace tarn::agent {

constexpr int64_t kLargestMcpMessageBytes = kMiB;

/// The codes of JSON-RPC's errors, and the protocol's own.
enum class RpcCode {
  kParse = -32700,
  kInvalidRequest = -32600,
  kNoSuchMethod = -32601,
  kInvalidParams = -32602,
  kInternal = -32603,
  kHeaderMismatch = -32020,
  kUnsupportedVersion = -32022,
};

struct McpReply {
  std::optional<api::Json> message;  // none for a notification
  int http_status = 200;
};

/// What a transport gives to the protocol. These may throw.
struct McpTransport {
  std::function<api::Json()> list_tools;
  std::function<std::optional<api::Json>(const std::string& name, const nlohmann::json& arguments)> call_tool;
  /// Only over HTTP. It gives an empty text for a header that the request lacks.
  std::function<std::string(const std::string& name)> header;
};

/// `text` is one message, or a batch. It does not throw.
McpReply answer_mcp(std::string_view text, const McpTransport& transport);

/// For a message whose id is not known.
api::Json rpc_failure(RpcCode code, const std::string& message);

}  // namespace tarn::agent
