#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "project/project.h"
#include "project/yaml.h"

// The part of dbt's Jinja that tarn reads: ref(), source(), config() and comments. Only the names of the project's
// tables and models are looked at, so all of them must be in `project` already.
namespace tarn::project {

struct RenderedSql {
  std::string sql;                                // each line is where it was
  YamlNode config{.kind = YamlNode::Kind::kMap};  // the arguments of config(), by dbt's names
};

/// `start` is the place of the text's first line. Any other Jinja is a problem.
RenderedSql render_sql(std::string_view text, const Place& start, const Project& project, Problems& problems);

/// What dbt's ref() means: the model of this name, or else the silver table, which stands for a seed.
std::optional<catalog::TableName> find_ref(const Project& project, std::string_view name);

/// What dbt's source() means: what a schema.yml declares, or else the project's silver table of this name, unless
/// `source` is one of tarn's namespaces or the project has no such table. Then `source` is the namespace.
catalog::TableName find_source(const Project& project, std::string_view source, std::string_view table);

/// The table that a YAML value names: `ref('m')`, `source('s', 't')`, either in `{{ }}`, `namespace.table`, or a name
/// as ref() takes it. Nothing, and a problem, for anything else.
std::optional<catalog::TableName> read_relation(std::string_view text, const Place& place, const Project& project,
                                                Problems& problems);

}  // namespace tarn::project
