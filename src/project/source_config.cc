#include "project/source_config.h"

#include <algorithm>
#include <array>
#include <format>
#include <map>

#include "base/text.h"

namespace tarn::project {
namespace {

constexpr size_t kMaxDelimiterBytes = 4;
constexpr int64_t kMaxSkippedLines = 1'000'000;

std::optional<std::string> read_delimiter(ValueReader& reader, const YamlNode* node) {
  auto delimiter = reader.text(node);
  if (delimiter == "\\t") return "\t";
  const auto is_reserved = [](char c) { return c == '"' || c == '\n' || c == '\r' || c == '\0'; };
  if (delimiter &&
      (delimiter->empty() || delimiter->size() > kMaxDelimiterBytes || std::ranges::any_of(*delimiter, is_reserved))) {
    reader.refuse_value(*node, "one to four bytes that are no quote or line end");
  }
  return delimiter;
}

std::optional<std::string> read_date_format(ValueReader& reader, const YamlNode* node) {
  auto format = reader.text(node);
  if (format && std::ranges::count(*format, '%') < 3) {
    reader.refuse_value(*node, R"(a pattern with a day, a month and a year, such as "%d/%m/%Y")");
  }
  return format;
}

std::optional<std::string> read_marker(ValueReader& reader, const YamlNode* node) {
  auto marker = reader.filled_text(node, "a file's name");
  if (marker && (marker->contains('/') || *marker == "{name}" || *marker == "." || *marker == "..")) {
    reader.refuse_value(*node, R"(the name of another file in the same folder, such as _SUCCESS or "{name}.done")");
  }
  return marker;
}

/// A list that is not given has the usual words, but for those that a given list has.
void read_operation_values(ValueReader& reader, const YamlNode& node, OperationColumn& operation) {
  struct Kind {
    std::string_view key;
    std::vector<std::string>& values;
    std::vector<std::string> usual;
  };
  const Kind kinds[] = {{"insert", operation.inserts, {"I", "insert", "c", "create", "r"}},
                        {"update", operation.updates, {"U", "update"}},
                        {"delete", operation.deletes, {"D", "delete"}}};
  std::map<std::string, std::string_view> meanings;
  for (const Kind& kind : kinds) {
    for (const YamlNode& item : reader.items(node.find(kind.key))) {
      auto value = reader.cell(item);
      if (!value) continue;
      if (const auto first = meanings.emplace(lower_case(*value), kind.key).first; first->second != kind.key) {
        reader.refuse(item, std::format("`{}` is already listed under `{}`; keep one", item.written, first->second));
      }
      kind.values.push_back(std::move(*value));
    }
  }
  for (const Kind& kind : kinds) {
    if (node.find(kind.key) != nullptr) continue;
    for (const std::string& word : kind.usual) {
      if (!meanings.contains(lower_case(word))) kind.values.push_back(word);
    }
  }
}

std::optional<OperationColumn> read_operation(ValueReader& reader, const YamlNode* node) {
  if (node == nullptr) return std::nullopt;
  const YamlNode* column = node->kind == YamlNode::Kind::kMap ? node->find("column") : node;
  if (column == nullptr) reader.refuse(*node, "`operation` needs a `column`, the one that says what happened to a row");
  OperationColumn operation{.column = reader.filled_text(column, "a column's name").value_or("")};
  read_operation_values(reader, *node, operation);
  return operation;
}

void read_path(ValueReader& reader, const YamlNode& node, const LakePaths& lake, SourceConfig& source) {
  const YamlNode* path_node = node.find("path");
  if (path_node == nullptr) reader.refuse(node, "`source` needs a `path`: a file, a folder or a glob");
  const auto path = reader.place(path_node);
  if (!path) return;
  source.path = *path;
  source.path_for_messages = path_node->written;
  if (lake.overlaps(*path)) {
    reader.refuse(*path_node, std::format("the source `{}` overlaps the lake, so tarn would read its own files; "
                                          "give the input a folder of its own",
                                          path_node->written));
  }
}

/// Of the other keys, those that the project's defaults give are for the tables that read files.
SourceConfig read_database_table(ValueReader& reader, const YamlNode& node) {
  for (const YamlNode& entry : node.children) {
    if (entry.key != "from" && entry.key != "table")
      reader.only_if(false, node, entry.key, "files or streams, not a database");
  }
  SourceConfig source{.format = SourceFormat::kPostgres};
  source.from = reader.identifier(node.find("from")).value_or("");
  const YamlNode* table = node.find("table");
  if (table == nullptr)
    reader.refuse(node, "`from` needs a `table`, such as public.orders, or a `topic` or a `stream`");
  const std::string name = reader.filled_text(table, "a table's name").value_or("");
  const size_t dot = name.find('.');
  source.schema = dot == std::string::npos ? "public" : name.substr(0, dot);
  source.table = name.substr(dot + 1);
  source.path_for_messages = std::format("postgres://{}/{}.{}", source.from, source.schema, source.table);
  return source;
}

void read_csv_options(ValueReader& reader, const YamlNode& node, SourceConfig& source) {
  const bool is_csv =
      source.format.value_or(SourceFormat::kCsv) == SourceFormat::kCsv || source.format == SourceFormat::kDms;
  const auto option = [&](std::string_view key) { return reader.only_if(is_csv, node, key, "`format: csv` or `dms`"); };
  source.delimiter = read_delimiter(reader, option("delimiter"));
  source.header = reader.boolean(option("header"));
  source.skip_lines = reader.count(option("skip_lines"), kMaxSkippedLines);
  source.decimal_separator = reader.choice<char>(option("decimal_separator"), {{".", '.'}, {",", ','}});
  source.date_format = read_date_format(reader, reader.only_if(is_csv || source.format == SourceFormat::kJson, node,
                                                               "date_format", "`format: csv`, `json` or `dms`"));
  for (const YamlNode& item : reader.items(option("null_values"))) {
    if (auto value = reader.cell(item)) source.null_values.push_back(std::move(*value));
  }
}

void read_change_options(ValueReader& reader, const YamlNode& node, SourceConfig& source) {
  source.operation =
      read_operation(reader, reader.only_if(is_plain(source), node, "operation", "csv, json and parquet"));
  const YamlNode* unavailable =
      reader.only_if(source.has_connect_messages(), node, "unavailable_value", "`format: debezium`");
  source.unavailable_value = reader.filled_text(unavailable, "some text").value_or(source.unavailable_value);
  source.timestamp_column =
      reader.filled_text(reader.only_if(source.format == SourceFormat::kDms, node, "timestamp_column", "`format: dms`"),
                         "a column's name");
}

SourceConfig read_stream(ValueReader& reader, const YamlNode& node) {
  SourceConfig source{.is_kinesis = node.find("topic") == nullptr};
  const std::string_view own = source.is_kinesis ? "stream" : "topic";
  const auto known = std::to_array<std::string_view>(
      {own, "from", "start", "format", "operation", "unavailable_value", "date_format"});
  for (const YamlNode& entry : node.children) {
    if (!std::ranges::contains(known, entry.key)) reader.only_if(false, node, entry.key, "another kind of source");
  }
  source.from = reader.identifier(node.find("from")).value_or("");
  source.topic = reader.filled_text(node.find(own), "a name").value_or("");
  source.path_for_messages =
      std::format("{}://{}/{}", source.is_kinesis ? "kinesis" : "kafka", source.from, source.topic);
  source.starts_at_latest =
      reader.choice<bool>(node.find("start"), {{"earliest", false}, {"latest", true}}).value_or(false);
  source.format = reader
                      .choice<SourceFormat>(node.find("format"), {{"json", SourceFormat::kJson},
                                                                  {"debezium", SourceFormat::kDebezium},
                                                                  {"dms", SourceFormat::kDms},
                                                                  {"avro", SourceFormat::kAvro}})
                      .value_or(SourceFormat::kJson);
  source.date_format = read_date_format(
      reader, reader.only_if(source.format == SourceFormat::kJson, node, "date_format", "`format: json`"));
  read_change_options(reader, node, source);
  return source;
}

}  // namespace

SourceConfig read_source(ValueReader& reader, const YamlNode& table, const LakePaths& lake) {
  if (table.find("source") == nullptr) {
    reader.refuse(table, "a table needs a `source`, such as `source: landing/orders`");
  }
  const YamlNode* node = reader.map(table.find("source"));
  if (node == nullptr) return {};
  const YamlNode* from = node->find("from");
  const YamlNode* path = node->find("path");
  const bool has_own_path = path != nullptr && path->place.file != kProjectFile;
  if (from != nullptr && (!has_own_path || from->place.file != kProjectFile)) {
    const bool is_stream = node->find("topic") != nullptr || node->find("stream") != nullptr;
    return is_stream ? read_stream(reader, *node) : read_database_table(reader, *node);
  }
  for (const char* key : {"table", "topic", "stream", "start"})
    reader.only_if(false, *node, key, "`from`, which names one of `sources`");

  SourceConfig source;
  read_path(reader, *node, lake, source);
  source.format = reader.choice<SourceFormat>(node->find("format"), {{"csv", SourceFormat::kCsv},
                                                                     {"json", SourceFormat::kJson},
                                                                     {"parquet", SourceFormat::kParquet},
                                                                     {"debezium", SourceFormat::kDebezium},
                                                                     {"dms", SourceFormat::kDms},
                                                                     {"avro", SourceFormat::kAvro}});
  const bool is_text = source.format != SourceFormat::kParquet && source.format != SourceFormat::kAvro;
  const YamlNode* encoding = reader.only_if(is_text, *node, "encoding", "text files");
  source.encoding = reader
                        .choice<TextEncoding>(encoding, {{"utf-8", TextEncoding::kUtf8},
                                                         {"utf-16", TextEncoding::kUtf16},
                                                         {"latin-1", TextEncoding::kLatin1},
                                                         {"windows-1252", TextEncoding::kWindows1252}})
                        .value_or(TextEncoding::kUtf8);
  read_csv_options(reader, *node, source);
  read_change_options(reader, *node, source);
  source.settle = reader.duration(node->find("settle")).value_or(source.settle);
  source.marker = read_marker(reader, node->find("marker"));
  source.delete_after_ingest =
      reader.choice<bool>(node->find("after_ingest"), {{"keep", false}, {"delete", true}}).value_or(false);
  return source;
}

}  // namespace tarn::project
