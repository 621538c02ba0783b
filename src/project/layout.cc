#include "project/layout.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <utility>

#include "base/text.h"
#include "project/columns.h"

namespace tarn::project {
namespace {

using iceberg::TransformKind;

constexpr auto kTransformNames = std::to_array<std::pair<std::string_view, TransformKind>>({
    {"identity", TransformKind::kIdentity},
    {"bucket", TransformKind::kBucket},
    {"truncate", TransformKind::kTruncate},
    {"year", TransformKind::kYear},
    {"month", TransformKind::kMonth},
    {"day", TransformKind::kDay},
    {"hour", TransformKind::kHour},
});

/// Takes "16," off the front of `arguments`.
std::optional<int32_t> take_parameter(std::string_view& arguments) {
  const size_t comma = arguments.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const std::string_view digits = trim(arguments.substr(0, comma));
  int32_t parameter = 0;
  const auto [rest, error] = std::from_chars(digits.data(), digits.data() + digits.size(), parameter);
  if (error != std::errc() || rest != digits.data() + digits.size() || parameter <= 0) return std::nullopt;
  arguments = trim(arguments.substr(comma + 1));
  return parameter;
}

std::optional<iceberg::PartitionTerm> parse_partition_term(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const size_t open = text.find('(');
  if (open == std::string_view::npos) return iceberg::PartitionTerm{.column = std::string(text)};
  const std::string name = lower_case(trim(text.substr(0, open)));
  const auto named = std::ranges::find_if(kTransformNames, [&](const auto& entry) { return entry.first == name; });
  if (named == kTransformNames.end() || !text.ends_with(')')) return std::nullopt;

  iceberg::Transform transform{.kind = named->second};
  std::string_view arguments = trim(text.substr(open + 1, text.size() - open - 2));
  if (transform.kind == TransformKind::kBucket || transform.kind == TransformKind::kTruncate) {
    const auto parameter = take_parameter(arguments);
    if (!parameter) return std::nullopt;
    transform.parameter = *parameter;
  }
  if (arguments.empty() || (arguments.contains(',') && transform.kind != TransformKind::kIdentity)) return std::nullopt;
  return iceberg::PartitionTerm{std::string(arguments), transform};
}

/// Iceberg allows one of year, month, day and hour for a column.
bool is_redundant(const iceberg::PartitionTerm& term, const iceberg::PartitionTerm& earlier) {
  const auto is_time = [](TransformKind kind) { return kind >= TransformKind::kYear && kind <= TransformKind::kHour; };
  return equal_ignoring_case(term.column, earlier.column) &&
         (term.transform == earlier.transform || (is_time(term.transform.kind) && is_time(earlier.transform.kind)));
}

iceberg::SortTerm parse_sort_term(std::string_view text) {
  const size_t space = text.rfind(' ');
  const std::string direction = space == std::string_view::npos ? "" : lower_case(text.substr(space + 1));
  if (direction == "asc" || direction == "desc") text = trim(text.substr(0, space));
  return {std::string(text), direction == "desc"};
}

const iceberg::Type* declared_type(std::span<const ColumnConfig> columns, std::string_view name) {
  const ColumnConfig* column = find_column(columns, name);
  return column != nullptr && column->type.kind != iceberg::TypeKind::kUnknown ? &column->type : nullptr;
}

std::vector<std::string> read_primitive_columns(ValueReader& reader, const YamlNode* node,
                                                std::span<const ColumnConfig> columns, bool takes_booleans) {
  std::vector<std::string> names;
  for (const YamlNode& item : reader.items(node)) {
    auto name = reader.filled_text(&item, "a column's name");
    if (!name) continue;
    const iceberg::Type* type = declared_type(columns, *name);
    if (type != nullptr && (type->is_nested() || (type->kind == iceberg::TypeKind::kBoolean && !takes_booleans))) {
      reader.refuse(item,
                    std::format("`{}` does not take `{}`: the column is {}", item.key, item.written, to_string(*type)));
    } else if (std::ranges::any_of(names, [&](const auto& earlier) { return equal_ignoring_case(earlier, *name); })) {
      reader.refuse(item, std::format("`{}` is in `{}` twice", item.written, item.key));
    } else {
      names.push_back(std::move(*name));
    }
  }
  return names;
}

}  // namespace

std::vector<iceberg::PartitionTerm> read_partition_by(ValueReader& reader, const YamlNode* node,
                                                      std::span<const ColumnConfig> columns) {
  std::vector<iceberg::PartitionTerm> terms;
  for (const YamlNode& item : reader.items(node)) {
    const auto text = reader.text(&item);
    if (!text) continue;
    const auto term = parse_partition_term(trim(*text));
    if (!term && text->contains('(') && !text->contains(')')) {
      reader.refuse(item, std::format("`{}` is cut short; inside [ ], a term with a comma needs quotes", item.written));
    } else if (!term) {
      reader.refuse_value(item, "a column c, or year(c), month(c), day(c), hour(c), bucket(16, c) or truncate(4, c)");
    } else if (const auto* type = declared_type(columns, term->column); type && !term->transform.accepts(*type)) {
      reader.refuse(item, std::format("cannot partition by `{}`: the column is {}", item.written, to_string(*type)));
    } else if (std::ranges::any_of(terms, [&](const auto& earlier) { return is_redundant(*term, earlier); })) {
      reader.refuse(item, std::format("`{}` repeats an earlier term of `partition_by`; keep one", item.written));
    } else {
      terms.push_back(*term);
    }
  }
  return terms;
}

std::vector<iceberg::SortTerm> read_sort_by(ValueReader& reader, const YamlNode* node,
                                            std::span<const ColumnConfig> columns) {
  std::vector<iceberg::SortTerm> terms;
  for (const YamlNode& item : reader.items(node)) {
    const auto text = reader.text(&item);
    if (!text) continue;
    const iceberg::SortTerm term = parse_sort_term(trim(*text));
    const auto repeats = [&](const auto& earlier) { return equal_ignoring_case(earlier.column, term.column); };
    if (term.column.empty()) {
      reader.refuse_value(item, "a column, with `desc` after it or not");
    } else if (const auto* type = declared_type(columns, term.column); type && type->is_nested()) {
      reader.refuse(item, std::format("cannot sort by `{}`: the column is {}", item.written, to_string(*type)));
    } else if (std::ranges::any_of(terms, repeats)) {
      reader.refuse(item, std::format("`{}` repeats an earlier term of `sort_by`; keep one", item.written));
    } else {
      terms.push_back(term);
    }
  }
  return terms;
}

std::vector<std::string> read_z_order_by(ValueReader& reader, const YamlNode* node,
                                         std::span<const ColumnConfig> columns) {
  constexpr size_t kMostColumns = 8;
  if (const size_t count = reader.items(node).size(); count == 1) {
    reader.refuse(*node, "`z_order_by` needs at least 2 columns; for one, use `sort_by`");
  } else if (count > kMostColumns) {
    reader.refuse(*node, std::format("`z_order_by` takes at most {} columns; keep those that queries filter by most",
                                     kMostColumns));
  }
  return read_primitive_columns(reader, node, columns, true);
}

std::vector<std::string> read_bloom_filters(ValueReader& reader, const YamlNode* node,
                                            std::span<const ColumnConfig> columns) {
  return read_primitive_columns(reader, node, columns, false);
}

}  // namespace tarn::project
