#include "project/lake_layout.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <format>

#include "io/location.h"
#include "io/state_folder.h"
#include "project/catalog_keys.h"

namespace tarn::project {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultWarehouse = "lake";

/// A zone is named after its first namespace, and holds the second beside it.
constexpr std::array<std::array<std::string_view, 2>, 3> kZones = {
    {{kBronze, kQuarantine}, {kSilver, kState}, {kGold, kOps}}};

std::string read_zone(ValueReader& reader, const YamlNode& zones, std::string_view zone) {
  const YamlNode* node = zones.find(zone);
  if (node == nullptr) {
    reader.refuse(
        zones, std::format("`warehouse` lacks `{}`; give one folder, or one each for bronze, silver and gold", zone));
  }
  return reader.place(node).value_or(std::string(kDefaultWarehouse));
}

/// Bronze's key is also for what lies in no zone, such as a backup, since bronze holds the most.
void read_kms_keys(ValueReader& reader, const YamlNode* node, Project& project) {
  if (node == nullptr) return;
  for (const auto& spaces : kZones) {
    const YamlNode* chosen = node->kind == YamlNode::Kind::kMap ? node->find(spaces.front()) : node;
    if (chosen == nullptr) {
      reader.refuse(*node, std::format("`kms_key` lacks `{}`; give one key, or one each for bronze, silver and gold",
                                       spaces.front()));
    }
    const std::string& zone = project.namespace_locations.find(spaces.front())->second;
    if (io::is_on_gcs(zone) || io::is_on_azure(zone)) {
      reader.refuse(
          *node, std::format("`kms_key` is for S3; for {}, set the bucket's or the account's own key", spaces.front()));
      return;
    }
    const std::string key = reader.filled_text(chosen, "a key's id, alias or ARN").value_or("");
    for (const std::string_view space : spaces) {
      project.storage.kms_keys.emplace(project.namespace_locations.find(space)->second, key);
    }
    project.storage.kms_keys.emplace("", key);
  }
}

void read_storage(ValueReader& reader, const YamlNode* node, Project& project) {
  if (reader.map(node) == nullptr) return;
  io::S3Settings& storage = project.storage;
  storage.region = reader.filled_text(node->find("region"), "a region such as eu-west-1").value_or("");
  storage.endpoint = reader.filled_text(node->find("endpoint"), "a URL").value_or("");
  if (!storage.endpoint.empty() && !storage.endpoint.starts_with("https://") &&
      !storage.endpoint.starts_with("http://")) {
    reader.refuse_value(*node->find("endpoint"), "a URL that starts with https:// or http://");
  }
  storage.path_style = reader.boolean(node->find("path_style")).value_or(!storage.endpoint.empty());
  read_kms_keys(reader, node->find("kms_key"), project);
}

/// Pages have values of silver, so they lie in its zone. A REST catalog's credentials may reach no folder but a
/// table's.
void read_docs_settings(ValueReader& reader, const YamlNode* node, Project& project) {
  const auto key = [&, map = reader.map(node)](std::string_view name) {
    return map != nullptr ? map->find(name) : nullptr;
  };
  const std::string& silver = project.namespace_locations.find(kSilver)->second;
  const std::string zone = project.rest_catalog ? std::string(io::kStateFolder) : silver.substr(0, silver.rfind('/'));
  DocsSettings& docs = project.docs;
  docs.location = io::resolve_location(project.root, reader.place(key("location")).value_or(zone + "/docs"));
  docs.refreshes_on_publish =
      reader.choice<bool>(key("refresh"), {{"publish", true}, {"manual", false}}).value_or(true);
  for (const std::string_view space : {kSilver, kGold}) {  // a zone's bucket may take no other key than its own
    const std::string& folder = project.namespace_locations.find(space)->second;
    auto& keys = project.storage.kms_keys;
    if (keys.contains(folder) && io::is_inside(docs.location, folder.substr(0, folder.rfind('/'))))
      keys.emplace(docs.location, keys.at(folder));
  }
  for (const auto& [space, location] : project.namespace_locations) {
    if (key("location") != nullptr && io::is_inside(docs.location, location))
      reader.refuse(*key("location"),
                    std::format("`location` is among the tables of {}; choose a folder beside them", space));
  }
}

/// With links followed, as far as the path exists.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  return error ? path.lexically_normal() : real;
}

/// Whether the two agree for as long as the shorter goes.
bool is_along(const fs::path& pattern, const fs::path& path) {
  for (auto wanted = pattern.begin(), part = path.begin(); wanted != pattern.end() && part != path.end();
       ++wanted, ++part) {
    if (wanted->empty() || *wanted == "**") return true;
    if (*wanted != *part && fnmatch(wanted->c_str(), part->c_str(), 0) != 0) return false;
  }
  return true;
}

/// Whether some name could match both. Between two globs, only the text before and after the wildcards is compared.
bool may_match_both(const std::string& left, const std::string& right) {
  constexpr const char* kWildcards = "*?[]";
  const size_t left_head = left.find_first_of(kWildcards);
  const size_t right_head = right.find_first_of(kWildcards);
  if (left_head == std::string::npos || right_head == std::string::npos) {
    return fnmatch(left.c_str(), right.c_str(), 0) == 0 || fnmatch(right.c_str(), left.c_str(), 0) == 0;
  }
  const size_t head = std::min(left_head, right_head);
  const size_t tail =
      std::min(left.size() - left.find_last_of(kWildcards), right.size() - right.find_last_of(kWildcards)) - 1;
  return left.starts_with(right.substr(0, head)) && left.ends_with(right.substr(right.size() - tail));
}

}  // namespace

void read_lake_layout(ValueReader& reader, const YamlNode& settings, Project& project) {
  const YamlNode* warehouse = settings.find("warehouse");
  const bool has_zones = warehouse != nullptr && warehouse->kind == YamlNode::Kind::kMap;
  const std::string home = reader.place(has_zones ? nullptr : warehouse).value_or(std::string(kDefaultWarehouse));
  for (const auto& spaces : kZones) {
    const std::string folder = has_zones ? read_zone(reader, *warehouse, spaces.front()) : home;
    for (const std::string_view space : spaces) {
      project.namespace_locations.emplace(space,
                                          io::resolve_location(project.root, std::format("{}/{}", folder, space)));
    }
  }
  read_storage(reader, settings.find("storage"), project);
  read_catalog(reader, settings, fs::path(io::is_local(home) ? home : kDefaultWarehouse) / "catalog.db", project);
  read_docs_settings(reader, settings.find("docs"), project);
}

LakePaths::LakePaths(const Project& project) : root_(project.root) {
  if (!project.catalog_file.empty()) paths_.push_back(resolved(project.catalog_file));
  for (const auto& [space, location] : project.namespace_locations) paths_.push_back(path_of(location));
  if (!project.docs.location.empty()) paths_.push_back(path_of(project.docs.location));
}

fs::path LakePaths::path_of(const std::string& place) const {
  return io::is_local(place) ? resolved(root_ / io::local_path(place)) : fs::path(place);
}

bool LakePaths::overlaps(const std::string& source) const {
  const fs::path pattern = path_of(source);
  return std::ranges::any_of(paths_, [&](const fs::path& path) { return is_along(pattern, path); });
}

bool LakePaths::may_share_files(const std::string& source, const std::string& other) const {
  const fs::path left = path_of(source);
  const fs::path right = path_of(other);
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end(); ++a, ++b) {
    if (a->empty() || b->empty() || *a == "**" || *b == "**") return true;
    if (*a != *b && !may_match_both(a->string(), b->string())) return false;
  }
  return true;
}

}  // namespace tarn::project
