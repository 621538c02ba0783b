#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Where a run tells of what it did.
namespace tarn::project {

struct AlertReceiver {
  enum class Kind { kSlack, kPagerDuty, kWebhook };

  Kind kind = Kind::kWebhook;
  std::string name;  // for messages and records: unlike what follows, it is no secret
  std::string url;
  std::string routing_key;  // PagerDuty's
  std::vector<std::pair<std::string, std::string>> headers;
  std::vector<std::string> owners;  // whose tables it hears of; empty for all
};

/// Where OpenLineage events go: to either, both or neither.
struct LineageSinks {
  std::optional<std::filesystem::path> file;  // absolute
  std::optional<std::string> url;
  std::string api_key;
  std::string job_namespace;
};

struct Signals {
  std::vector<AlertReceiver> alerts;
  LineageSinks lineage;
  std::optional<std::filesystem::path> metrics_file;  // absolute
};

}  // namespace tarn::project
