#pragma once

#include <string_view>

#include "catalog/catalog.h"

// The tables of Iceberg's JDBC catalog, in its layout V1. V0, which PyIceberg makes, lacks `iceberg_type`; it is used
// as it is found, until the first view needs the column.
namespace tarn::catalog {

constexpr const char* kCreateTables = R"(CREATE TABLE IF NOT EXISTS iceberg_tables (
  catalog_name VARCHAR(255) NOT NULL,
  table_namespace VARCHAR(255) NOT NULL,
  table_name VARCHAR(255) NOT NULL,
  metadata_location VARCHAR(1000),
  previous_metadata_location VARCHAR(1000),
  iceberg_type VARCHAR(5),
  PRIMARY KEY (catalog_name, table_namespace, table_name)))";

constexpr const char* kCreateNamespaces = R"(CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
  catalog_name VARCHAR(255) NOT NULL,
  namespace VARCHAR(255) NOT NULL,
  property_key VARCHAR(255),
  property_value VARCHAR(1000),
  PRIMARY KEY (catalog_name, namespace, property_key)))";

constexpr const char* kAddTypeColumn = "ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)";

inline std::string_view stored_type(PointerKind kind) { return kind == PointerKind::kView ? "VIEW" : "TABLE"; }

}  // namespace tarn::catalog
