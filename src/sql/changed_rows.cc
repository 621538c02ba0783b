#include "sql/changed_rows.h"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/qualified_name.hpp>
#include <format>
#include <utility>

#include "base/text.h"
#include "sql/duck_error.h"
#include "sql/table_scan.h"

namespace tarn::sql {
namespace {

constexpr const char* kAfterParameter = "after_sequence_number";

struct ChangedRowsInfo final : duckdb::TableFunctionInfo {
  ChangedRowsInfo(duckdb::DatabaseInstance& database, bool gives_added) : scan(database), added(gives_added) {}

  TableScan scan;
  bool added;
};

/// The table as the statement sees it under that name.
std::shared_ptr<ScanSource> source_named(duckdb::ClientContext& context, const std::string& function,
                                         const duckdb::Value& argument) {
  if (argument.IsNull()) throw Error(ErrorKind::kSql, std::format("{}: the table's name is null", function));
  const std::string& text = duckdb::StringValue::Get(argument);
  const auto name = duckdb::QualifiedName::Parse(text);
  auto& entry = duckdb::Catalog::GetEntry(context, name.catalog, name.schema,
                                          duckdb::EntryLookupInfo(duckdb::CatalogType::TABLE_ENTRY, name.name));
  if (entry.type == duckdb::CatalogType::TABLE_ENTRY) {
    duckdb::unique_ptr<duckdb::FunctionData> bound;
    const duckdb::TableFunction scan = entry.Cast<duckdb::TableCatalogEntry>().GetScanFunction(context, bound);
    if (auto source = TableScan::source_of(scan, bound.get())) return source;
  }
  throw Error(ErrorKind::kSql, std::format("{}: {} has no snapshots", function, quote_for_message(text)),
              "name a table of the lake, not a view or a temporary table");
}

duckdb::unique_ptr<duckdb::FunctionData> bind_changed_rows(duckdb::ClientContext& context,
                                                           duckdb::TableFunctionBindInput& input,
                                                           duckdb::vector<duckdb::LogicalType>& types,
                                                           duckdb::vector<std::string>& names) {
  return called_by_duck([&] {
    const auto& info = input.info->Cast<ChangedRowsInfo>();
    const std::shared_ptr<ScanSource> whole = source_named(context, input.table_function.name, input.inputs[0]);
    const auto version = [&](const duckdb::Value& argument) {
      if (!argument.IsNull()) return whole->table.at_version(argument.ToString());
      TableVersion empty = whole->table;
      empty.snapshot = nullptr;
      return empty;
    };
    TableVersion with = version(input.inputs[2]);
    TableVersion without = version(input.inputs[1]);
    if (!info.added) std::swap(with, without);

    auto source = std::make_shared<ScanSource>(whole->storage, std::move(with));
    source->leave_out(without.snapshot);
    if (const auto after = input.named_parameters.find(kAfterParameter);
        after != input.named_parameters.end() && !after->second.IsNull()) {
      source->after_sequence_number = after->second.GetValue<int64_t>();
    }
    auto bound = info.scan.bind(context, std::move(source), nullptr);
    types = bound->Cast<duckdb::MultiFileBindData>().types;
    names = bound->Cast<duckdb::MultiFileBindData>().names;
    return bound;
  });
}

}  // namespace

void register_changed_rows(duckdb::DatabaseInstance& database) {
  for (const bool added : {true, false}) {
    auto info = duckdb::make_shared_ptr<ChangedRowsInfo>(database, added);
    duckdb::TableFunction function = info->scan.function();
    function.name = added ? "rows_added" : "rows_removed";
    function.arguments = {duckdb::LogicalType::VARCHAR, duckdb::LogicalType::ANY, duckdb::LogicalType::ANY};
    function.named_parameters = {{kAfterParameter, duckdb::LogicalType::BIGINT}};
    function.bind = bind_changed_rows;
    function.function_info = std::move(info);
    duckdb::ExtensionLoader(database, "tarn").RegisterFunction(std::move(function));
  }
}

}  // namespace tarn::sql
