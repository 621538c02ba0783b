#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "iceberg/snapshot.h"

namespace tarn::catalog {

/// The namespaces of a catalog in the JDBC layout, whose levels are joined with dots. Safe to call from any thread.
class JdbcNamespaces {
 public:
  explicit JdbcNamespaces(std::string catalog_name) : catalog_name_(std::move(catalog_name)) {}
  virtual ~JdbcNamespaces() = default;

  /// Without the layout's and tarn's own marks.
  iceberg::Properties properties_of(const std::string& space);
  /// False if it has been created before.
  bool create(const std::string& space);
  /// Throws kInvalidData, before any change, for a property that the layout cannot hold.
  void change(const std::string& space, const iceberg::Properties& updates, std::span<const std::string> removals);
  /// Removes its properties. It stays for as long as it has a table.
  void drop(const std::string& space);

  static void check_properties(const iceberg::Properties& properties);

 protected:
  using Parameters = std::initializer_list<std::string_view>;
  using Rows = std::vector<std::vector<std::string>>;

  // Parameters are $1, $2 and so on, and come in that order.
  /// No rows if the layout has not been made yet.
  virtual Rows read_rows(const std::string& sql, Parameters parameters) = 0;
  /// Makes the layout if need be, and gives the number of rows that it changed.
  virtual int64_t write_rows(const std::string& sql, Parameters parameters) = 0;

  const std::string& catalog_name() const { return catalog_name_; }

 private:
  const std::string catalog_name_;
};

}  // namespace tarn::catalog
