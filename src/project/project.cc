#include "project/project.h"

#include <algorithm>
#include <format>

#include "base/error.h"
#include "base/text.h"
#include "project/check_files.h"
#include "project/contract_files.h"
#include "project/keys.h"
#include "project/lake_layout.h"
#include "project/new_table.h"
#include "project/project_folder.h"
#include "project/table_file.h"
#include "project/token_key.h"
#include "project/unsupported.h"
#include "project/value_reader.h"

namespace tarn::project {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kLeastMemoryBytes = 64 * kMiB;

bool is_yaml_file(const fs::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".yml" || extension == ".yaml";
}

/// The names of the tables, or of the models. Case does not tell them apart, since it does not in SQL.
class Names {
 public:
  Names(std::string_view noun, Problems& problems) : noun_(noun), problems_(problems) {}

  void add(std::string_view name, const std::string& written, const Place& place) {
    const auto [first, is_new] = declared_.try_emplace(lower_case(name), written, place);
    if (is_new) return;
    problems_.add(place,
                  std::format("the {} `{}` is already declared in {}", noun_, written, first->second.place.file));
  }

  std::string add_stem_of(const fs::path& file) {
    std::string name = file.stem();
    if (is_identifier(name)) {
      add(name, name, {file});
    } else {
      problems_.add({file}, std::format("a {} is named after its file, and needs {}", noun_, kIdentifierRule));
    }
    return name;
  }

  void keep_history_names_free() {
    for (const auto& [name, owner] : declared_) {
      if (const auto clash = declared_.find(name + "_history"); clash != declared_.end()) {
        problems_.add(clash->second.place,
                      std::format("the name `{}` is kept for the history of `{}` ({}); choose another",
                                  clash->second.written, owner.written, owner.place.file));
      }
    }
  }

 private:
  struct Declared {
    std::string written;
    Place place;
  };

  std::string_view noun_;
  Problems& problems_;
  std::map<std::string, Declared> declared_;
};

class ProjectLoader {
 public:
  explicit ProjectLoader(const fs::path& root) : project_{.root = root}, folder_(root, problems_) {}

  /// Has load() take this text for one more file of tables/.
  void imagine(const std::string& file, const std::string& text) { imagined_ = parse_yaml(text, file, problems_); }

  Project load(const std::optional<std::string>& environment) {
    refuse_unsupported_files();
    if (const auto file = folder_.read_yaml(kProjectFile)) {
      check_project_keys(*file, problems_);
      read_project_settings(with_environment(*file, environment));
    } else {
      has_defaults_ = false;
    }
    read_tables();
    read_models();
    read_project_checks(listed_checks_, folder_, checks_);
    project_.checks = checks_.take();
    problems_.throw_if_any();
    project_.warnings = problems_.warnings();
    std::ranges::sort(project_.tables, {}, &TableConfig::name);
    std::ranges::sort(project_.models, {}, &ModelConfig::name);
    return std::move(project_);
  }

 private:
  void refuse_unsupported_files() {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(project_.root, error)) {
      const std::string name = entry.path().filename();
      if (is_unsupported_key("files", name)) problems_.add({name}, not_supported("this file"));
    }
  }

  YamlNode with_environment(const YamlNode& file, const std::optional<std::string>& environment) {
    YamlNode settings = file;
    std::vector<std::string> names;
    for (const YamlNode& entry : reader_.entries(file.find("environments"))) {
      names.push_back(entry.key);
      if (entry.kind == YamlNode::Kind::kNull || reader_.map(&entry) == nullptr) continue;
      if (entry.key == environment) settings = merge_nodes(std::move(settings), entry);
    }
    if (environment && !std::ranges::contains(names, *environment)) {
      problems_.add({kProjectFile}, std::format("there is no environment `{}`; `environments` has {}", *environment,
                                                names.empty() ? "none" : join(names, ", ")));
    }
    return settings;
  }

  void read_project_settings(const YamlNode& settings) {
    if (settings.find("name") == nullptr) reader_.refuse(settings, "the project needs a `name`, such as `name: shop`");
    project_.name = reader_.identifier(settings.find("name")).value_or("");
    read_lake_layout(reader_, settings, project_);
    project_.memory_limit_bytes =
        reader_.byte_size(settings.find("memory_limit"), kLeastMemoryBytes).value_or(project_.memory_limit_bytes);
    read_token_key(reader_, settings.find("token_key"), project_);
    if (const YamlNode* defaults = reader_.map(settings.find("defaults"))) defaults_ = *defaults;
  }

  void read_tables() {
    const LakePaths lake(project_);
    Names names("table", problems_);
    ContractFiles contracts(folder_, problems_);
    std::vector<Place> source_places;
    for (const YamlNode& file : read_table_files()) {
      check_table_keys(file, problems_);
      const std::string name = read_table_name(file, names);
      TableConfig& table = project_.tables.emplace_back();
      if (has_defaults_) table = read_table(reader_, contracts.complete(file, defaults_, name), defaults_, lake);
      table.name = name;
      note_checks({std::string(kSilver), name}, file);
      source_places.push_back(file.find("source") != nullptr ? file.find("source")->place : file.place);
    }
    names.keep_history_names_free();
    for (size_t i = 0; i < project_.tables.size(); ++i) check_deleted_files(project_.tables[i], source_places[i], lake);
  }

  std::vector<YamlNode> read_table_files() {
    std::vector<YamlNode> files;
    for (const fs::path& path : folder_.list("tables")) {
      auto file = is_yaml_file(path) && !is_contract_file(path) ? folder_.read_yaml(path) : std::nullopt;
      if (file) files.push_back(std::move(*file));
    }
    if (imagined_) files.push_back(*imagined_);
    return files;
  }

  std::string read_table_name(const YamlNode& file, Names& names) {
    const YamlNode* node = file.find("name");
    if (node == nullptr) return names.add_stem_of(file.place.file);
    const auto name = reader_.identifier(node);
    if (name) names.add(*name, node->written, node->place);
    return name.value_or("");
  }

  /// Refuses `after_ingest: delete` on files that something else needs.
  void check_deleted_files(const TableConfig& table, const Place& place, const LakePaths& lake) {
    if (!table.source.delete_after_ingest || table.source.path.empty()) return;
    const auto refuse_if_shared = [&](const std::string& path, std::string_view what) {
      if (path.empty() || !lake.may_share_files(table.source.path, path)) return;
      problems_.add(place, std::format("`after_ingest: delete` could remove {}; give this table files of its own, or "
                                       "keep them",
                                       what));
    };
    for (const char* own : {kProjectFile, "tables", "models", "checks"})
      refuse_if_shared(own, "the project's own files");
    for (const TableConfig& other : project_.tables) {
      if (&other != &table) refuse_if_shared(other.source.path, std::format("files that {} reads", other.file));
    }
  }

  void read_models() {
    const std::vector<fs::path> paths = folder_.list("models");
    std::map<fs::path, YamlNode> yaml_by_stem = read_model_yaml(paths);
    Names names("model", problems_);
    for (const fs::path& path : paths) {
      if (!equal_ignoring_case(path.extension().string(), ".sql")) continue;
      const auto yaml = yaml_by_stem.extract(path.parent_path() / path.stem());
      project_.models.push_back(
          {.name = names.add_stem_of(path),
           .file = path,
           .sql = folder_.read_text(path).value_or(""),
           .settings =
               read_model_settings(reader_, yaml ? yaml.mapped() : YamlNode{.kind = YamlNode::Kind::kMap}, defaults_)});
      note_checks({std::string(kGold), project_.models.back().name}, yaml ? yaml.mapped() : YamlNode());
    }
    for (const auto& [stem, yaml] : yaml_by_stem) {
      problems_.add({yaml.place.file}, std::format("there is no {}.sql for this file to describe", stem.string()));
    }
  }

  std::map<fs::path, YamlNode> read_model_yaml(const std::vector<fs::path>& paths) {
    std::map<fs::path, YamlNode> by_stem;
    for (const fs::path& path : paths) {
      const auto file = is_yaml_file(path) ? folder_.read_yaml(path) : std::nullopt;
      if (!file) continue;
      check_model_keys(*file, problems_);
      if (const auto [first, is_new] = by_stem.emplace(path.parent_path() / path.stem(), *file); !is_new) {
        problems_.add({path}, std::format("{} already describes this model; keep one", first->second.place.file));
      }
    }
    return by_stem;
  }

  /// Checks are read last, since they may name any table.
  void note_checks(catalog::TableName table, const YamlNode& file) {
    const YamlNode* list = file.find("checks") != nullptr ? file.find("checks") : defaults_.find("checks");
    if (list != nullptr) listed_checks_.push_back({std::move(table), *list});
  }

  Project project_;
  Problems problems_;
  ValueReader reader_{problems_};
  ProjectFolder folder_;
  CheckSet checks_{project_, problems_};
  std::vector<ListedChecks> listed_checks_;
  std::optional<YamlNode> imagined_;
  YamlNode defaults_{.kind = YamlNode::Kind::kMap};
  bool has_defaults_ = true;  // false if tarn.yml is unreadable: a table may then seem to lack what it has
};

}  // namespace

std::string Project::table_location(std::string_view space, std::string_view table) const {
  const auto location = namespace_locations.find(space);
  ensure(location != namespace_locations.end(), "a new table is in one of tarn's namespaces");
  return std::format("{}/{}", location->second, table);
}

Project load_project(const fs::path& root, const std::optional<std::string>& environment) {
  std::error_code error;
  const fs::path folder = fs::canonical(root, error);
  if (error || !fs::exists(folder / kProjectFile, error)) {
    throw Error(ErrorKind::kProject,
                std::format("there is no {} in {}", kProjectFile, (error ? root : folder).string()),
                "start a project with `tarn init`, or name its folder with `-C DIR`");
  }
  return ProjectLoader(folder).load(environment);
}

TableConfig try_table_file(const Project& project, const std::optional<std::string>& environment,
                           const std::string& file, const std::string& text) {
  ProjectLoader loader(project.root);
  loader.imagine(file, text);
  const Project loaded = loader.load(environment);
  return *std::ranges::find(loaded.tables, file, &TableConfig::file);
}

}  // namespace tarn::project
