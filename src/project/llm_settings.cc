#include "project/llm_settings.h"

namespace tarn::project {

std::optional<llm::Settings> read_llm_settings(ValueReader& reader, const YamlNode* node,
                                               const std::filesystem::path& root) {
  if (reader.map(node) == nullptr) return std::nullopt;
  llm::Settings settings;
  if (node->find("model") == nullptr || node->find("url") == nullptr)
    reader.refuse(*node, "`llm` needs `url` and `model`");
  settings.model = reader.filled_text(node->find("model"), "a model's name").value_or("");
  settings.url = reader.filled_text(node->find("url"), "a URL").value_or("");
  settings.api_key = reader.text(node->find("api_key")).value_or("");
  if (const auto file = reader.local_path(node->find("ca"))) settings.trusted_certificates = root / *file;
  settings.timeout = reader.duration(node->find("timeout")).value_or(settings.timeout);
  return settings;
}

}  // namespace tarn::project
