#include "project/connection_keys.h"

#include <re2/re2.h>

#include <algorithm>
#include <format>

#include "base/error.h"
#include "base/text.h"

namespace tarn::project {
namespace {

/// Postgres's rule for a slot's name, which serves for the publication too.
std::string read_server_name(ValueReader& reader, const YamlNode& source, std::string_view key, std::string usual) {
  static const RE2 allowed("[a-z0-9_]{1,63}");
  const YamlNode* node = source.find(key);
  std::string name = reader.text(node).value_or(std::move(usual));
  if (RE2::FullMatch(name, allowed)) return name;
  if (node != nullptr) {
    reader.refuse_value(*node, "at most 63 lower-case letters, digits and underscores");
  } else {
    reader.refuse(source, std::format("`{}` is too long a name for Postgres; set `{}`", name, key));
  }
  return name;
}

/// Those who only query the lake need not have the source's password.
void read_source_url(const YamlNode& node, DatabaseSource& source) {
  Problems deferred;
  source.url = ValueReader(deferred).filled_text(&node, "a URL").value_or("");
  try {
    deferred.throw_if_any();
  } catch (const Error& error) {
    source.url_problem = error.what();
  }
}

}  // namespace

std::optional<ListenAddress> parse_listen_address(const std::string& text) {
  static const RE2 address(R"((?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+)):(\d{1,5}))");
  constexpr int kLastPort = 65'535;
  std::string bracketed;
  std::string plain;
  int port = 0;
  if (!RE2::FullMatch(text, address, &bracketed, &plain, &port) || port > kLastPort) return std::nullopt;
  return ListenAddress{bracketed + plain, port};
}

void read_database_sources(ValueReader& reader, const YamlNode* node, Project& project) {
  for (const YamlNode& entry : reader.entries(node)) {
    if (entry.kind == YamlNode::Kind::kNull || reader.map(&entry) == nullptr) continue;
    DatabaseSource source{.name = entry.key};
    if (!is_identifier(entry.key)) {
      reader.refuse(entry, std::format("a source's name must be {}", kIdentifierRule));
      continue;
    }
    reader.expect_word(entry.find("type"), "postgres");
    if (entry.find("type") == nullptr || entry.find("url") == nullptr) {
      reader.refuse(entry, R"(a source needs a `type` and a `url`, as in {type: postgres, url: "${SHOP_DB_URL}"})");
    } else {
      read_source_url(*entry.find("url"), source);
    }
    const std::string usual = lower_case(std::format("tarn_{}_{}", project.name, entry.key));
    source.slot = read_server_name(reader, entry, "slot", usual);
    source.publication = read_server_name(reader, entry, "publication", usual);
    if (std::ranges::contains(project.sources, source.slot, &DatabaseSource::slot)) {
      reader.refuse(entry, "another source has a slot of this name; give each its own `slot`");
    }
    project.sources.push_back(std::move(source));
  }
}

ServerSettings read_server_settings(ValueReader& reader, const YamlNode* node) {
  ServerSettings settings;
  if (reader.map(node) == nullptr) return settings;
  if (const auto text = reader.text(node->find("listen"))) {
    const auto address = parse_listen_address(*text);
    if (!address) reader.refuse_value(*node->find("listen"), "HOST:PORT, such as 127.0.0.1:8181");
    settings.listen = address.value_or(settings.listen);
  }
  const auto read_interval = [&](std::string_view key, std::chrono::milliseconds& interval) {
    interval = reader.duration(node->find(key)).value_or(interval);
    if (interval < std::chrono::milliseconds(10) || interval > std::chrono::days(31)) {
      reader.refuse_value(*node->find(key), "from 10ms to 31d");
    }
  };
  read_interval("batch_interval", settings.batch_interval);
  read_interval("file_interval", settings.file_interval);
  read_interval("model_interval", settings.model_interval);
  read_interval("upkeep_interval", settings.upkeep_interval);
  settings.batch_bytes = reader.byte_size(node->find("batch_size"), kKiB).value_or(settings.batch_bytes);
  return settings;
}

}  // namespace tarn::project
