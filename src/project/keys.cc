#include "project/keys.h"

#include <algorithm>
#include <format>
#include <optional>

#include "base/text.h"

namespace tarn::project {
namespace {

/// One kind of map.
struct Section {
  struct Key {
    std::string name;
    const Section* inside = nullptr;  // of its value, or of each item if that is a list
  };

  std::string_view name;
  std::vector<Key> keys;
  const Section* base = nullptr;        // whose keys it has too
  const Section* each_value = nullptr;  // if the user names the keys
};

struct Sections {
  Section constraints{"constraints",
                      {{"min"},
                       {"max"},
                       {"exclusive_min"},
                       {"exclusive_max"},
                       {"one_of"},
                       {"pattern"},
                       {"min_length"},
                       {"max_length"}}};
  Section column{"column",
                 {{"name"},
                  {"type"},
                  {"required"},
                  {"description"},
                  {"tags"},
                  {"encoding"},
                  {"constraints", &constraints},
                  {"pii"},
                  {"renamed_from"}}};
  Section operation{"operation", {{"column"}, {"insert"}, {"update"}, {"delete"}}};
  Section source{"source",
                 {{"path"},
                  {"from"},
                  {"table"},
                  {"topic"},
                  {"stream"},
                  {"start"},
                  {"format"},
                  {"encoding"},
                  {"delimiter"},
                  {"header"},
                  {"skip_lines"},
                  {"decimal_separator"},
                  {"date_format"},
                  {"null_values"},
                  {"operation", &operation},
                  {"unavailable_value"},
                  {"timestamp_column"},
                  {"settle"},
                  {"marker"},
                  {"after_ingest"}}};
  Section contract{"contract", {{"path"}, {"object"}}};
  Section history{"history", {{"track"}}};
  Section slo{"slo", {{"freshness"}, {"completeness"}, {"target"}, {"window"}}};
  Section retention{"retention", {{"snapshots"}, {"max_snapshots"}, {"bronze"}}};
  Section yarn{"yarn", {{"url"}, {"ca"}, {"free_memory"}, {"free_cores"}, {"interval"}}};
  Section trino{"trino", {{"url"}, {"ca"}, {"user"}, {"password"}, {"catalog"}}};
  Section engine{"engine",
                 {{"type"},
                  {"master"},
                  {"conf"},
                  {"tables_per_application"},
                  {"task_memory"},
                  {"capacity_timeout"},
                  {"yarn", &yarn},
                  {"trino", &trino}}};
  Section settings{"settings",
                   {{"description"},
                    {"owner"},
                    {"domain"},
                    {"runbook"},
                    {"slo", &slo},
                    {"tags"},
                    {"partition_by"},
                    {"sort_by"},
                    {"z_order_by"},
                    {"bloom_filters"},
                    {"recompress_after"},
                    {"retention", &retention},
                    {"write_mode"},
                    {"format_version"},
                    {"target_file_size"},
                    {"checks"},
                    {"engine", &engine},
                    {"properties"}}};
  Section table{"table",
                {{"source", &source},
                 {"key"},
                 {"mode"},
                 {"sequence_by"},
                 {"history", &history},
                 {"contract", &contract},
                 {"schema", &column},
                 {"reject_on_unknown_fields"},
                 {"max_rejected"},
                 {"require_classification"}},
                &settings};
  Section table_file{"table file", {{"name"}}, &table};
  Section model_column{"model column",
                       {{"name"}, {"type"}, {"required"}, {"description"}, {"tags"}, {"constraints", &constraints}}};
  Section model_file{"model file", {{"materialized"}, {"key"}, {"schema", &model_column}}, &settings};
  Section external_column{"external column", {{"name"}, {"tags"}}};
  Section external_retention{"external retention", {{"snapshots"}}};
  Section external_file{"external file",
                        {{"external"},
                         {"owner"},
                         {"domain"},
                         {"runbook"},
                         {"tags"},
                         {"schema", &external_column},
                         {"checks"},
                         {"retention", &external_retention},
                         {"upkeep"}}};
  Section exposure{"exposure",
                   {{"name"},
                    {"label"},
                    {"type"},
                    {"maturity"},
                    {"owner"},
                    {"url"},
                    {"description"},
                    {"depends_on"},
                    {"tags"},
                    {"meta"}}};

  Section zones{"warehouse", {{"bronze"}, {"silver"}, {"gold"}}};
  Section catalog{"catalog",
                  {{"type"},
                   {"path"},
                   {"url"},
                   {"warehouse"},
                   {"ca"},
                   {"token"},
                   {"client_id"},
                   {"client_secret"},
                   {"token_url"},
                   {"scope"},
                   {"sigv4"},
                   {"region"},
                   {"endpoint"},
                   {"database_prefix"}}};
  Section storage{"storage", {{"region"}, {"endpoint"}, {"path_style"}, {"kms_key", &zones}}};
  Section connection{"connection",
                     {{"type"},
                      {"url"},
                      {"slot"},
                      {"publication"},
                      {"brokers"},
                      {"properties"},
                      {"schema_registry"},
                      {"schema_registry_ca"},
                      {"region"},
                      {"endpoint"}}};
  Section sources{.name = "sources", .each_value = &connection};
  Section tls{"tls", {{"certificate"}, {"key"}}};
  Section oidc{"oidc",
               {{"issuer"},
                {"audience"},
                {"name_claim"},
                {"groups_claim"},
                {"ca"},
                {"client_id"},
                {"client_secret"},
                {"redirect_url"},
                {"scope"}}};
  Section sts{"sts", {{"role_arn"}, {"endpoint"}, {"duration"}}};
  Section limits{"limits", {{"body_size"}, {"connections"}, {"queries"}, {"requests_per_second"}}};
  Section server{"server",
                 {{"listen"},
                  {"postgres_listen"},
                  {"tls", &tls},
                  {"public_metrics"},
                  {"oidc", &oidc},
                  {"sts", &sts},
                  {"limits", &limits},
                  {"batch_interval"},
                  {"batch_size"},
                  {"file_interval"},
                  {"model_interval"},
                  {"upkeep_interval"}}};
  Section vault{"vault", {{"address"}, {"token"}, {"path"}, {"field"}, {"namespace"}}};
  Section token_key{"token_key", {{"file"}, {"vault", &vault}}};
  Section alerts{"alerts", {{"type"}, {"name"}, {"url"}, {"routing_key"}, {"headers"}, {"owners"}}};
  Section docs{"docs", {{"location"}, {"refresh"}}};
  Section metrics{"metrics", {{"file"}}};
  Section lineage{"lineage", {{"file"}, {"url"}, {"api_key"}, {"namespace"}}};
  Section llm{"llm", {{"type"}, {"url"}, {"model"}, {"api_key"}, {"region"}, {"ca"}, {"timeout"}, {"max_tokens"}}};
  Section project{"project",
                  {{"name"},
                   {"warehouse", &zones},
                   {"storage", &storage},
                   {"catalog", &catalog},
                   {"sources", &sources},
                   {"server", &server},
                   {"defaults", &table},
                   {"alerts", &alerts},
                   {"metrics", &metrics},
                   {"docs", &docs},
                   {"exposures", &exposure},
                   {"lineage", &lineage},
                   {"llm", &llm},
                   {"memory_limit"},
                   {"engine", &engine},
                   {"retention", &retention},
                   {"upkeep"},
                   {"key_index"},
                   {"token_key", &token_key}}};
  Section environments{.name = "environments", .each_value = &project};
  Section project_file{"project file", {{"environments", &environments}}, &project};

  Section grant{"grant", {{"tags"}}};
  Section hidden{"hidden", {{"column"}, {"tags"}}};
  Section mask{"mask", {{"with"}}, &hidden};
  Section budget{"budget", {{"daily_scan"}, {"daily_cost"}, {"owner"}}};
  Section role{"role",
               {{"groups"},
                {"read", &grant},
                {"write", &grant},
                {"detokenize", &grant},
                {"operate", &grant},
                {"hide", &hidden},
                {"masks", &mask},
                {"row_filters"},
                {"copies"},
                {"locations"},
                {"max_scan"},
                {"max_time"},
                {"max_memory"},
                {"budget", &budget}}};
  Section roles{.name = "roles", .each_value = &role};
  Section policy_file{"policy file", {{"roles", &roles}, {"cost_per_tb"}}};
};

const Sections& sections() {
  static const Sections all;
  return all;
}

const Section::Key* find_key(const Section& section, std::string_view name) {
  const auto key = std::ranges::find(section.keys, name, &Section::Key::name);
  if (key != section.keys.end()) return &*key;
  return section.base != nullptr ? find_key(*section.base, name) : nullptr;
}

/// Other tools' names for a key come before the nearest spelling.
std::optional<std::string> meant_key(const Section& section, const std::string& key,
                                     const std::vector<std::string>& known) {
  if (section.name == "source" && key.ends_with("_format") && key.contains("time")) return "date_format";
  if (section.name == "model file" && key == "unique_key") return "key";
  if (find_key(section, "z_order_by") != nullptr && (key == "cluster_by" || key == "zorder")) return "z_order_by";
  if (find_key(section, "source") != nullptr) {
    if (key.starts_with("operation") || key.starts_with("op_")) return "source.operation";
    if (key.starts_with("primary_key") || key == "unique_key") return "key";
  }
  return nearest_name(key, known);
}

std::string refusal_of_key(const Section& section, const std::string& key) {
  std::vector<std::string> known;
  for (const Section* part = &section; part != nullptr; part = part->base) {
    for (const Section::Key& candidate : part->keys) known.push_back(candidate.name);
  }
  if (key.ends_with(')') || key.ends_with('>')) {
    return std::format("unknown key `{}`; inside {{ }}, a value with a comma needs quotes, as in \"decimal(10,2)\"",
                       key);
  }
  const auto nearest = meant_key(section, key, known);
  return nearest ? std::format("unknown key `{}`; did you mean `{}`?", key, *nearest)
                 : std::format("unknown key `{}`; the keys here are {}", key, join(known, ", "));
}

void check_keys(const YamlNode& node, const Section& section, Problems& problems) {
  for (const YamlNode& child : node.children) {
    if (node.kind == YamlNode::Kind::kList) {
      check_keys(child, section, problems);
    } else if (section.each_value != nullptr) {
      check_keys(child, *section.each_value, problems);
    } else if (const Section::Key* key = find_key(section, child.key); key == nullptr) {
      problems.add(child.place, refusal_of_key(section, child.key));
    } else if (key->inside != nullptr) {
      check_keys(child, *key->inside, problems);
    }
  }
}

}  // namespace

void check_project_keys(const YamlNode& file, Problems& problems) {
  check_keys(file, sections().project_file, problems);
}

void check_table_keys(const YamlNode& file, Problems& problems) { check_keys(file, sections().table_file, problems); }

void check_model_keys(const YamlNode& file, Problems& problems) { check_keys(file, sections().model_file, problems); }

void check_external_keys(const YamlNode& file, Problems& problems) {
  check_keys(file, sections().external_file, problems);
}

void check_policy_keys(const YamlNode& file, Problems& problems) { check_keys(file, sections().policy_file, problems); }

}  // namespace tarn::project
