#include "table/file_columns.h"

#include <arrow/api.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <charconv>
#include <format>
#include <set>

#include "base/error.h"
#include "table/parquet_input.h"

namespace tarn::table {
namespace {

/// `name` is the field's name in a mapping, which for the parts of lists and maps is not the file's.
FileColumn file_column(const parquet::arrow::SchemaField& field, std::string_view name,
                       const std::vector<iceberg::MappedField>& mapping) {
  static const std::vector<iceberg::MappedField> no_mapping;
  const iceberg::MappedField* mapped = iceberg::find_mapped(mapping, name);
  FileColumn column{stored_field_id(*field.field), field.field->type(), field.column_index};
  if (!column.id && mapped != nullptr) column.id = mapped->id;

  const auto& inside = mapped != nullptr ? mapped->fields : no_mapping;
  if (nests_alike(*column.type, {.kind = iceberg::TypeKind::kMap})) {
    const auto& entry = field.children.at(0).children;
    column.children = {file_column(entry.at(0), "key", inside), file_column(entry.at(1), "value", inside)};
    return column;
  }
  const bool is_list = nests_alike(*column.type, {.kind = iceberg::TypeKind::kList});
  for (const parquet::arrow::SchemaField& child : field.children) {
    column.children.push_back(file_column(child, is_list ? "element" : child.field->name(), inside));
  }
  return column;
}

class Projector {
 public:
  explicit Projector(const std::map<iceberg::FieldId, iceberg::Value>& constants) : constants_(constants) {}

  FileProjection project(const std::vector<FileColumn>& columns, const iceberg::Schema& projection) {
    std::vector<Conversion> conversions = match_by_id(columns, projection.fields);
    skip_unread(columns, conversions);
    return {{leaves_.begin(), leaves_.end()}, std::move(conversions), wants_nanoseconds_};
  }

 private:
  std::vector<Conversion> match_by_id(const std::vector<FileColumn>& columns,
                                      const std::vector<iceberg::Field>& fields) {
    std::vector<Conversion> conversions;
    for (const iceberg::Field& field : fields) {
      const auto column = std::ranges::find(columns, std::optional(field.id), &FileColumn::id);
      if (column != columns.end() && field.type.kind != iceberg::TypeKind::kUnknown) {
        conversions.push_back(match(columns, static_cast<int>(column - columns.begin()), field));
        continue;
      }
      conversions.push_back({.field = &field, .use_default = true});
      if (const auto found = constants_.find(field.id); found != constants_.end()) {
        conversions.back().constant = found->second;
      }
    }
    return conversions;
  }

  Conversion match(const std::vector<FileColumn>& columns, int index, const iceberg::Field& field) {
    using enum iceberg::TypeKind;
    const FileColumn& column = columns[index];
    Conversion conversion{.field = &field, .source = index};
    const bool may_be_int96 = column.type->Equals(arrow::timestamp(arrow::TimeUnit::MICRO));
    if (may_be_int96 && (field.type.kind == kTimestampNs || field.type.kind == kTimestampTzNs))
      wants_nanoseconds_ = true;
    if (nests_alike(*column.type, field.type) && field.type.kind == kStruct) {
      conversion.children = match_by_id(column.children, field.type.fields);
    } else if (nests_alike(*column.type, field.type)) {
      for (int part = 0; part < std::ssize(column.children); ++part) {
        conversion.children.push_back(match(column.children, part, field.type.fields[part]));
      }
    }
    // Even a struct none of whose fields are in the file needs a leaf, to say in which rows it is null.
    if (!is_read(column)) read_least_of(column);
    return conversion;
  }

  bool is_read(const FileColumn& column) const {
    return leaves_.contains(column.leaf) ||
           std::ranges::any_of(column.children, [&](const FileColumn& child) { return is_read(child); });
  }

  void read_least_of(const FileColumn& column) {
    if (column.leaf >= 0) {
      leaves_.insert(column.leaf);
      return;
    }
    if (column.children.empty()) throw Error(ErrorKind::kInvalidData, "a group in its schema has no fields");
    read_least_of(column.children.front());
    if (column.type->id() == arrow::Type::MAP) read_least_of(column.children.back());
  }

  /// Arrow leaves out the fields that have no leaf to read, which moves up the ones after them.
  void skip_unread(const std::vector<FileColumn>& columns, std::vector<Conversion>& conversions) const {
    std::vector<int> read_before(columns.size() + 1);
    for (size_t index = 0; index < columns.size(); ++index) {
      read_before[index + 1] = read_before[index] + (is_read(columns[index]) ? 1 : 0);
    }
    for (Conversion& conversion : conversions) {
      if (!conversion.source) continue;
      skip_unread(columns[*conversion.source].children, conversion.children);
      conversion.source = read_before[*conversion.source];
    }
  }

  const std::map<iceberg::FieldId, iceberg::Value>& constants_;
  std::set<int> leaves_;
  bool wants_nanoseconds_ = false;
};

}  // namespace

std::optional<iceberg::FieldId> stored_field_id(const arrow::Field& field) {
  const int index = field.metadata() ? field.metadata()->FindKey("PARQUET:field_id") : -1;
  if (index < 0) return std::nullopt;
  const std::string& text = field.metadata()->value(index);
  int32_t id = -1;
  std::from_chars(text.data(), text.data() + text.size(), id);
  return id < 0 ? std::nullopt : std::optional(iceberg::FieldId{id});
}

std::vector<FileColumn> file_columns(const parquet::FileMetaData& footer,
                                     const std::vector<iceberg::MappedField>& mapping) {
  parquet::arrow::SchemaManifest manifest;
  check(parquet::arrow::SchemaManifest::Make(footer.schema(), /*metadata=*/nullptr, ParquetInput::default_properties(),
                                             &manifest));
  std::vector<FileColumn> columns;
  columns.reserve(manifest.schema_fields.size());
  for (const parquet::arrow::SchemaField& field : manifest.schema_fields) {
    columns.push_back(file_column(field, field.field->name(), mapping));
  }
  if (mapping.empty() &&
      std::ranges::none_of(columns, [](const FileColumn& column) { return column.id.has_value(); })) {
    throw Error(ErrorKind::kInvalidData, "its columns have no field ids, and the table has no name mapping",
                "set the table property schema.name-mapping.default");
  }
  return columns;
}

FileProjection project_file(const std::vector<FileColumn>& columns, const iceberg::Schema& projection,
                            const std::map<iceberg::FieldId, iceberg::Value>& constants) {
  return Projector(constants).project(columns, projection);
}

}  // namespace tarn::table
