#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "project/project.h"

// The tables that tarn keeps for a source table or a model. Each function takes its name without a namespace.
namespace tarn::project {

inline catalog::TableName bronze_table(std::string_view name) { return {std::string(kBronze), std::string(name)}; }
inline catalog::TableName silver_table(std::string_view name) { return {std::string(kSilver), std::string(name)}; }
inline catalog::TableName gold_table(std::string_view name) { return {std::string(kGold), std::string(name)}; }

inline catalog::TableName quarantine_table(std::string_view name) {
  return {std::string(kQuarantine), std::string(name)};
}

inline catalog::TableName history_table(std::string_view name) { return silver_table(std::string(name) + "_history"); }

inline catalog::TableName tombstones_table(std::string_view name) {
  return {std::string(kState), std::string(name) + "_tombstones"};
}

/// Which bytes of which files bronze has.
inline catalog::TableName ledger_table(std::string_view name) {
  return {std::string(kState), std::string(name) + "_files"};
}

/// What the lake knows of its sources' replication slots.
inline catalog::TableName source_records_table() { return {std::string(kState), "sources"}; }

/// Where a model's table is kept while the model is a view.
inline catalog::TableName kept_table(std::string_view name) {
  return {std::string(kState), std::string(name) + "_as_table"};
}

/// All that can belong to a source table, upstream first, whether or not they exist. A history is listed even if the
/// table keeps none now, since it may have kept one before.
inline std::vector<catalog::TableName> tables_of_source(std::string_view name) {
  return {bronze_table(name), quarantine_table(name), ledger_table(name),
          silver_table(name), history_table(name),    tombstones_table(name)};
}

}  // namespace tarn::project
