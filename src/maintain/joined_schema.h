#pragma once

#include <map>
#include <string>
#include <vector>

#include "iceberg/name_mapping.h"

namespace tarn::maintain {

/// The one schema that reads many files. Columns are matched by name without regard to case, at any depth.
class JoinedSchema {
 public:
  /// Takes in a file's columns, which have its own ids or table::kNoFieldId. Throws kInvalidData, naming two files, for
  /// a column whose types neither widens into, or for ids that disagree.
  void add(const std::vector<iceberg::Field>& fields, const std::string& file);

  /// A top-level column's type so far, or null.
  const iceberg::Type* type_of(std::string_view name) const;

  /// With the files' ids, and new ones for the rest. The mapping has every spelling of each name.
  struct Result {
    std::vector<iceberg::Field> fields;
    std::vector<iceberg::MappedField> mapping;
  };
  Result finish() const;

 private:
  struct Column {
    iceberg::Field field;  // without the fields inside it
    std::vector<std::string> spellings;
    std::string type_from;  // a file, for messages
    std::vector<Column> inside;
  };
  struct IdUse {
    std::string path;
    std::string file;
  };

  void join(std::vector<Column>& columns, const std::vector<iceberg::Field>& fields, const std::string& prefix,
            const std::string& file);
  void join_id(Column& column, iceberg::FieldId id, const std::string& path, const std::string& file);
  static Result number(const std::vector<Column>& columns, int32_t& last_id);

  std::vector<Column> columns_;
  std::map<iceberg::FieldId, IdUse> ids_;
};

}  // namespace tarn::maintain
