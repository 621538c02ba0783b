#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "project/check_set.h"
#include "project/sodacl_line.h"
#include "project/value_reader.h"

namespace tarn::project {

/// A table, or the rows of it that meet a condition.
struct SodaDataset {
  catalog::TableName table;
  std::string filter;
  std::string filter_name;

  /// As it stands after FROM.
  std::string sql() const;
};

/// What a file's `filter` and `configurations` sections declare.
struct SodaDeclarations {
  std::map<std::pair<catalog::TableName, std::string>, std::string> filters;
  /// By table and column in lower case: a map of keys such as `valid values`.
  std::map<std::pair<catalog::TableName, std::string>, YamlNode> columns;
};

/// A line of SodaCL and the keys below it: a check or a section. It knows which keys were asked for, so that no other
/// passes unnoticed.
class SodaItem {
 public:
  /// `body` is the map of keys; it has none if it is anything else.
  SodaItem(std::string written, const YamlNode& body, CheckSet& checks, const SodaDeclarations& declared)
      : written_(std::move(written)), body_(body), checks_(checks), declared_(declared), reader_(checks.problems()) {}

  const std::string& written() const { return written_; }
  const YamlNode& body() const { return body_; }
  const Place& place() const { return body_.place; }
  CheckSet& checks() { return checks_; }
  const SodaDeclarations& declared() const { return declared_; }
  ValueReader& reader() { return reader_; }

  /// Calls `body` with the line, and makes a problem of its refusal, or else of each key that it did not ask for.
  template <typename Body>
  void read(Body body) {
    const YamlNode line{.kind = YamlNode::Kind::kScalar, .written = written_, .place = place()};
    const auto text = reader_.text(&line);
    if (!text) return;
    try {
      body(SodaLine(*text));
      refuse_other_keys();
    } catch (const Error& error) {
      reader_.refuse(line, quote_line() + ": " + error.what());
    }
  }

  bool has(std::string_view name) const { return body_.find(name) != nullptr; }
  const YamlNode* key(std::string_view name);
  /// SQL that can stand in parentheses. Empty if the key is absent.
  std::string sql(std::string_view name);
  /// A query in which a bare name means the project's table. Empty if the key is absent.
  std::string query(std::string_view name);
  /// Reads `TABLE` or `TABLE [FILTER]`.
  SodaDataset dataset(SodaLine& line);
  catalog::TableName table(const SodaName& name);
  void refuse_other_keys();

 private:
  std::string quote_line() const;

  std::string written_;
  const YamlNode& body_;
  CheckSet& checks_;
  const SodaDeclarations& declared_;
  ValueReader reader_;
  std::vector<std::string> asked_;
};

}  // namespace tarn::project
