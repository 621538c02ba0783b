#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "catalog/catalog_settings.h"
#include "io/s3_settings.h"
#include "llm/settings.h"
#include "project/check.h"
#include "project/connections.h"
#include "project/policy.h"
#include "project/signals.h"
#include "project/table_config.h"

namespace tarn::project {

// The namespaces that tarn keeps.
constexpr std::string_view kBronze = "bronze";
constexpr std::string_view kSilver = "silver";
constexpr std::string_view kGold = "gold";
constexpr std::string_view kQuarantine = "quarantine";
constexpr std::string_view kState = "state";
constexpr std::string_view kOps = "ops";

/// A secret in HashiCorp Vault's key-value store.
struct VaultSecret {
  std::string address;
  std::string token;
  std::string path;  // as the HTTP API spells it: "secret/data/tarn"
  std::string field;
  std::string vault_namespace;  // empty for none
};

/// Where the key of tokens comes from: a file that tarn generates under `.tarn/`, the key itself, a file, or Vault.
using TokenKeySource = std::variant<std::monostate, std::string, std::filesystem::path, VaultSecret>;

/// One file of tables/ that declares a table which another engine writes.
struct ExternalTable {
  catalog::TableName name;
  std::string file;
  TableSettings settings;  // of which it has the owner, domain, runbook, tags and retention
  bool runs_upkeep = true;
};

/// The pages that describe its datasets.
struct DocsSettings {
  bool refreshes_on_publish = true;
  std::string location;  // of their folder
};

/// A project's files as typed, validated values.
struct Project {
  std::filesystem::path root;  // absolute
  std::string name;
  std::map<std::string, std::string, std::less<>> namespace_locations;  // one for each namespace above
  io::S3Settings storage;
  // The catalog is one of these.
  std::filesystem::path catalog_file;  // SQLite's
  std::string catalog_url;             // Postgres's
  std::optional<catalog::RestSettings> rest_catalog;
  std::optional<catalog::GlueSettings> glue_catalog;
  std::vector<DatabaseSource> sources;
  std::vector<StreamSource> stream_sources;
  ServerSettings server;
  int64_t memory_limit_bytes = 2 * kGiB;
  Engine engine;                                // that runs the tasks of a table that names none
  std::map<std::string, Engine> table_engines;  // by the name of each that does
  Retention retention;
  bool runs_upkeep = true;  // whether a run compacts and expires the tables that it writes
  bool keeps_key_index = true;
  TokenKeySource token_key;
  /// Why `token_key` cannot be had, such as an unset variable. It is for whoever needs the key to throw.
  std::optional<std::string> token_key_problem;
  std::vector<TableConfig> tables;                          // by name
  std::vector<ModelConfig> models;                          // by name
  std::map<catalog::TableName, std::vector<Check>> checks;  // the project's own tables are spelled as they are declared
  std::vector<ExternalTable> external_tables;
  std::vector<Exposure> exposures;
  Policy policy;
  /// The table behind each `source(SOURCE, TABLE)` that a dbt file declares, by those names in lower case.
  std::map<catalog::TableName, catalog::TableName> dbt_sources;
  Signals signals;
  std::optional<llm::Settings> llm;
  DocsSettings docs;
  std::vector<std::string> warnings;  // each with its file and line

  /// Whether the catalog commits several tables at once, and has views.
  bool has_sql_catalog() const { return !rest_catalog && !glue_catalog; }
  /// Null if there is none of that name.
  const DatabaseSource* find_source(std::string_view source_name) const;
  const StreamSource* find_streams(std::string_view source_name) const;
  const ExternalTable* find_external(const catalog::TableName& table) const;
  const Engine& engine_of(const TableConfig& table) const;
  /// Has all tasks run there, whatever the files say.
  void choose_engine(EngineType type);
  /// Where a new table goes.
  std::string table_location(std::string_view space, std::string_view table) const;
};

/// Reads `tarn.yml`, `policies.yml`, `tables/` and `models/`, with `environment` laid over `tarn.yml`. Throws one
/// kProject error that lists every problem, each with its file and line.
Project load_project(const std::filesystem::path& root, const std::optional<std::string>& environment);

}  // namespace tarn::project
