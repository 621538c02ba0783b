#pragma once

#include "project/signals.h"
#include "project/value_reader.h"

// The keys `alerts` and `metrics` of tarn.yml.
namespace tarn::project {

/// No problem quotes a URL, a key or a header.
std::vector<AlertReceiver> read_alerts(ValueReader& reader, const YamlNode* alerts);

std::optional<std::filesystem::path> read_metrics_file(ValueReader& reader, const YamlNode* metrics,
                                                       const std::filesystem::path& root);

}  // namespace tarn::project
