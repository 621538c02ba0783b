#include "project/templating.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>
#include <vector>

#include "base/sql_text.h"
#include "base/text.h"
#include "project/jinja_call.h"
#include "project/value_reader.h"

namespace tarn::project {
namespace {

using catalog::TableName;

template <typename Config>
std::optional<TableName> find_declared(const std::vector<Config>& configs, std::string_view space,
                                       std::string_view name) {
  const auto found = std::ranges::find_if(configs, [&](const Config& c) { return equal_ignoring_case(c.name, name); });
  return found != configs.end() ? std::optional(TableName{std::string(space), found->name}) : std::nullopt;
}

std::optional<TableName> require_ref(const std::string& name, const Place& place, const Project& project,
                                     Problems& problems) {
  if (auto found = find_ref(project, name)) return found;
  std::vector<std::string> names;
  names.reserve(project.models.size() + project.tables.size());
  for (const ModelConfig& model : project.models) names.push_back(model.name);
  for (const TableConfig& table : project.tables) names.push_back(table.name);
  const auto nearest = nearest_name(name, names);
  problems.add(place, std::format("there is no model or table {}; {}", quote_for_message(name),
                                  nearest ? std::format("did you mean `{}`?", *nearest)
                                          : "ref() takes the name of a file in models/ or tables/"));
  return std::nullopt;
}

std::optional<TableName> relation_of_call(const JinjaCall& call, const Place& place, const Project& project,
                                          Problems& problems) {
  const std::vector<std::string>& arguments = call.arguments;
  if (call.named.children.empty()) {
    if (call.function == "source" && arguments.size() == 2) return find_source(project, arguments[0], arguments[1]);
    const bool names_this_project = arguments.size() == 2 && equal_ignoring_case(arguments[0], project.name);
    if (call.function == "ref" && (arguments.size() == 1 || names_this_project)) {
      return require_ref(arguments.back(), place, project, problems);
    }
  }
  problems.add(place, "write `ref('MODEL')` or `source('SOURCE', 'TABLE')`; there are no packages or model versions");
  return std::nullopt;
}

/// Without quotes where it can be, since engines differ in theirs and a view's SQL is for all of them.
std::string relation_part_in_sql(std::string_view name) {
  return is_identifier(name) ? std::string(name) : quote_identifier(name);
}

/// What to do about a tag that tarn does not render.
std::string_view jinja_remedy(std::string_view tag) {
  const std::string_view word = leading_word(without_leading_space(tag.substr(tag.find_first_not_of("{%-+"))));
  if (tag.contains("is_incremental") || word == "this") {
    return "tarn needs none: write the SELECT for the whole table, and `materialized: incremental` finds what changed";
  }
  if (word == "ref" || word == "source" || word == "config")
    return "its arguments must be quoted text, or lists of that";
  if (word == "var" || word == "env_var") return "write the value itself";
  return "only ref(), source(), config() and comments are, so write the SQL that it stands for, as `dbt compile` does";
}

/// Whether the text after `{{` starts a struct that is a map's key, as in `MAP {{'a': 1}: 2}`.
bool starts_struct_literal(std::string_view inner) {
  size_t key_size = leading_word(inner).size();
  if (inner.starts_with('\'') || inner.starts_with('"')) key_size = inner.find(inner.front(), 1) + 1;
  return key_size > 0 && without_leading_space(inner.substr(key_size)).starts_with(':');
}

/// In a string, braces are text unless they hold what only dbt would write.
bool starts_dbt_expression(std::string_view inner) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"ref(", "source(", "var(", "env_var(", "run_started_at", "invocation_id", "target.name", "target.schema"});
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return inner.starts_with(start); });
}

/// Outside strings, white space means nothing to SQL, so Jinja's marks to remove it leave it and keep the line numbers.
class SqlRenderer {
 public:
  SqlRenderer(std::string_view text, Place start, const Project& project, Problems& problems)
      : rest_(text), place_(std::move(start)), project_(project), problems_(problems) {}

  RenderedSql render() && {
    while (!rest_.empty()) step();
    return std::move(rendered_);
  }

 private:
  void step() {
    const std::string_view word = leading_word(rest_);
    if (rest_.starts_with("{#")) {
      skip_comment();
    } else if (rest_.starts_with("{%")) {
      refuse_tag("%}");
    } else if (rest_.starts_with("{{") && !starts_struct_literal(inside_tag())) {
      render_expression(false);
    } else if (rest_.starts_with("--")) {
      copy(rest_.find('\n'));
    } else if (rest_.starts_with("/*")) {
      copy(size_through("*/", 2));
    } else if (rest_.starts_with('\'') || rest_.starts_with('"')) {
      copy_quoted(false);
    } else if (equal_ignoring_case(word, "e") && rest_.substr(1).starts_with('\'')) {
      copy(1);
      copy_quoted(true);
    } else if (const std::string_view fence = dollar_fence(); !fence.empty()) {
      copy(size_through(fence, fence.size()));
    } else {
      copy(std::max<size_t>(word.size(), 1));
    }
  }

  /// The `$tag$` that starts a string here, if one does.
  std::string_view dollar_fence() const {
    if (!rest_.starts_with('$')) return {};
    const size_t end = 1 + leading_word(rest_.substr(1)).size();
    return rest_.substr(end).starts_with('$') ? rest_.substr(0, end + 1) : std::string_view();
  }

  void copy_quoted(bool has_escapes) {
    const char quote = rest_.front();
    copy(1);
    while (!rest_.empty() && rest_.front() != quote) {
      if (rest_.starts_with("{{") && starts_dbt_expression(inside_tag())) {
        render_expression(true);
      } else {
        copy(has_escapes && rest_.front() == '\\' ? 2 : 1);
      }
    }
    copy(1);
  }

  std::string_view inside_tag() const {
    const std::string_view inner = rest_.substr(2);
    return without_leading_space(inner.substr(inner.starts_with('-') || inner.starts_with('+') ? 1 : 0));
  }

  void render_expression(bool is_in_string) {
    std::string_view after = inside_tag();
    const auto call = take_jinja_call(after, place_);
    const bool trims_after = after.starts_with("-}}");
    if (!call || !(trims_after || after.starts_with("}}")) ||
        (call->function != "ref" && call->function != "source" && call->function != "config")) {
      refuse_tag("}}");
      return;
    }
    after.remove_prefix(trims_after ? 3 : 2);
    std::string& sql = rendered_.sql;
    if (is_in_string && rest_.starts_with("{{-")) sql.erase(sql.find_last_not_of(" \t\r\n") + 1);
    if (is_in_string && trims_after) after = without_leading_space(after);
    if (call->function == "config") {
      add_config(*call);
    } else if (const auto table = relation_of_call(*call, place_, project_, problems_)) {
      if (!is_in_string && !sql.empty() && !leading_word({&sql.back(), 1}).empty()) sql += ' ';
      sql += std::format("{}.{}", relation_part_in_sql(table->space), relation_part_in_sql(table->name));
    }
    drop(rest_.size() - after.size(), !is_in_string);
  }

  void add_config(const JinjaCall& call) {
    if (!call.arguments.empty()) problems_.add(place_, "config() takes named arguments, such as materialized='view'");
    rendered_.config = merge_nodes(std::move(rendered_.config), call.named);
  }

  void skip_comment() {
    if (!rest_.substr(2).contains("#}")) problems_.add(place_, "this `{#` comment has no `#}` to end it");
    drop(size_through("#}", 2), true);
  }

  void refuse_tag(std::string_view end) {
    const std::string_view tag = rest_.substr(0, size_through(end, 2));
    if (!tag.ends_with(end)) {
      problems_.add(place_, std::format("this `{}` has no `{}` to end it", tag.substr(0, 2), end));
    } else if (!(end == "%}" && (inside_tag().starts_with("end") || inside_tag().starts_with("el")))) {
      // A block is refused once, where it starts.
      problems_.add(place_, std::format("the Jinja {} is not rendered; {}", quote_for_message(tag), jinja_remedy(tag)));
    }
    drop(tag.size(), true);
  }

  /// All the rest, if `end` does not come.
  size_t size_through(std::string_view end, size_t from) const {
    const size_t found = rest_.find(end, from);
    return found == std::string_view::npos ? rest_.size() : found + end.size();
  }

  void copy(size_t size) {
    rendered_.sql += rest_.substr(0, size);
    drop(size, false);
  }

  void drop(size_t size, bool keeps_line_ends) {
    const std::string_view dropped = rest_.substr(0, size);
    const auto line_ends = std::ranges::count(dropped, '\n');
    if (keeps_line_ends) rendered_.sql.append(line_ends, '\n');
    place_.line += static_cast<int>(line_ends);
    rest_.remove_prefix(dropped.size());
  }

  std::string_view rest_;
  Place place_;  // of `rest_`
  const Project& project_;
  Problems& problems_;
  RenderedSql rendered_;
};

}  // namespace

RenderedSql render_sql(std::string_view text, const Place& start, const Project& project, Problems& problems) {
  return SqlRenderer(text, start, project, problems).render();
}

std::optional<TableName> find_ref(const Project& project, std::string_view name) {
  return find_declared(project.models, kGold, name).or_else([&] {
    return find_declared(project.tables, kSilver, name);
  });
}

TableName find_source(const Project& project, std::string_view source, std::string_view table) {
  const std::string space = lower_case(source);
  if (const auto known = project.dbt_sources.find({space, lower_case(table)}); known != project.dbt_sources.end()) {
    return known->second;
  }
  if (!project.namespace_locations.contains(space)) {
    return find_declared(project.tables, kSilver, table).value_or(TableName{std::string(source), std::string(table)});
  }
  const auto declared =
      space == kGold ? find_declared(project.models, space, table) : find_declared(project.tables, space, table);
  return declared.value_or(TableName{space, std::string(table)});
}

std::optional<TableName> read_relation(std::string_view text, const Place& place, const Project& project,
                                       Problems& problems) {
  text = trim(text);
  if (text.starts_with("{{") && text.ends_with("}}")) text = text.substr(2, text.size() - 4);
  if (text.contains('(')) {
    const auto call = take_jinja_call(text, place);
    return relation_of_call(call && text.empty() ? *call : JinjaCall(), place, project, problems);
  }
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos) return require_ref(std::string(text), place, project, problems);
  const std::string_view space = text.substr(0, dot);
  const std::string_view name = text.substr(dot + 1);
  if (project.namespace_locations.contains(lower_case(space))) return find_source(project, space, name);
  return TableName{std::string(space), std::string(name)};
}

}  // namespace tarn::project
