#include "catalog/jdbc_namespaces.h"

#include <format>

#include "base/error.h"
#include "base/text.h"

namespace tarn::catalog {
namespace {

constexpr std::string_view kRowsOfNamespace = "iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2";
constexpr std::string_view kInsertProperty =
    "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value) "
    "VALUES ($1, $2, $3, $4) ON CONFLICT (catalog_name, namespace, property_key)";

bool is_namespace_mark(std::string_view key) { return key == "exists" || key.starts_with("tarn."); }

}  // namespace

iceberg::Properties JdbcNamespaces::properties_of(const std::string& space) {
  iceberg::Properties properties;
  for (const auto& row : read_rows(std::format("SELECT property_key, property_value FROM {}", kRowsOfNamespace),
                                   {catalog_name(), space})) {
    if (!is_namespace_mark(row[0])) properties.emplace(row[0], row[1]);
  }
  return properties;
}

bool JdbcNamespaces::create(const std::string& space) {
  return write_rows(std::format("{} DO NOTHING", kInsertProperty), {catalog_name(), space, "exists", "true"}) == 1;
}

void JdbcNamespaces::check_properties(const iceberg::Properties& properties) {
  constexpr size_t kKeyBytes = 255;
  constexpr size_t kValueBytes = 1000;
  for (const auto& [key, value] : properties) {
    if (!is_namespace_mark(key) && key.size() <= kKeyBytes && value.size() <= kValueBytes &&
        !(key + value).contains('\0'))
      continue;
    throw Error(ErrorKind::kInvalidData, std::format("a namespace cannot have the property {}", quote_for_message(key)),
                std::format("a key has at most {} bytes and a value {}; `exists` and `tarn.*` are reserved", kKeyBytes,
                            kValueBytes));
  }
}

void JdbcNamespaces::change(const std::string& space, const iceberg::Properties& updates,
                            std::span<const std::string> removals) {
  check_properties(updates);
  for (const auto& [key, value] : updates) {
    write_rows(std::format("{} DO UPDATE SET property_value = excluded.property_value", kInsertProperty),
               {catalog_name(), space, key, value});
  }
  for (const std::string& key : removals) {
    if (is_namespace_mark(key)) continue;
    write_rows(std::format("DELETE FROM {} AND property_key = $3", kRowsOfNamespace), {catalog_name(), space, key});
  }
}

void JdbcNamespaces::drop(const std::string& space) {
  write_rows(std::format("DELETE FROM {}", kRowsOfNamespace), {catalog_name(), space});
}

}  // namespace tarn::catalog
