#include "pipeline/subject_search.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "base/sql_text.h"
#include "base/text.h"
#include "decode/layer_schema.h"
#include "govern/cell_tokens.h"
#include "govern/stored_pii.h"
#include "ingest/erased_input.h"
#include "ingest/quarantine.h"
#include "pipeline/rehearsal.h"
#include "project/pii_rules.h"
#include "project/table_names.h"
#include "sql/condition.h"
#include "sql/engine.h"
#include "table/commit_staging.h"

namespace tarn::pipeline {
namespace {

using govern::Criterion;
using govern::Token;

/// Writes a table whose one snapshot has all the data files of another, and no deletes. Gives its metadata file.
std::string flatten_table(const observe::RunContext& run, const table::Lake& scratch, const catalog::Table& table) {
  iceberg::TableMetadata flat = *table.metadata;
  flat.format_version = 2;
  flat.next_row_id.reset();
  flat.specs = {{}};
  flat.default_spec_id = 0;
  flat.snapshots.clear();
  flat.refs.clear();
  flat.snapshot_log.clear();
  const catalog::Table empty{table.name, "", std::make_shared<const iceberg::TableMetadata>(std::move(flat))};
  table::TableDraft draft(empty);
  for (maintain::KeptFile& kept : maintain::kept_data_files(run, *table.metadata)) {
    iceberg::DataFile& file = kept.entry.file;
    file.spec_id = 0;
    file.partition = {};
    file.first_row_id.reset();
    draft.add_files({std::move(file)});
  }
  std::vector<std::string> written;
  const auto staged = table::stage_draft(scratch, draft, empty, iceberg::SnapshotId{1}, written).table.metadata;
  std::string location = std::format("{}/{}.metadata.json", staged->metadata_folder(), scratch.ids.uuid());
  scratch.storage.write_file(location, iceberg::to_json(*staged));
  return location;
}

class SubjectSearch {
 public:
  SubjectSearch(const observe::RunContext& run, const ErasureRequest& request, const catalog::Table& bronze,
                const govern::TokenKey& key)
      : run_(run),
        config_(request.config),
        bronze_(bronze),
        key_(key),
        contract_(decode::make_contract(config_, &bronze.metadata->schema())),
        hasher_(key, config_, bronze.metadata.get(), {}),
        input_(hasher_, contract_),
        scratch_(run.lake),
        engine_(scratch_.lake().storage, &run.lake.catalog,
                {.database_name = run.project.name,
                 .folder = run.project.root,
                 .memory_limit_bytes = run.project.memory_limit_bytes / 2,
                 .threads = run.executor.parallelism()}) {
    govern::check_stored_pii(config_, *bronze.metadata);
    condition_ = sql::read_condition(
        request.condition,
        {.has_them = [&](const auto& column) { return holds_tokens(path_of(column)); },
         .of = [&](const auto& column, const auto& text) { return token_for(path_of(column), text); }});
    refuse_telling_reason(request.reason);
    identity_.kind = config_.merges_by_key() ? Criterion::Kind::kKey : Criterion::Kind::kRow;
    identity_.columns = config_.key;
    if (!config_.merges_by_key()) {
      identity_.columns = decode::source_columns(bronze.metadata->schema()) |
                          std::views::transform(&iceberg::Field::name) | std::ranges::to<std::vector>();
    }
    for (const std::string& column : identity_.columns) identity_names_.push_back(hasher_.names_of(column));
  }

  govern::Erasure run() && {
    take_equalities();
    const govern::Subjects compared(key_, config_, bronze_.metadata.get(), {&erasure_, 1});
    std::vector<catalog::Table> tables{bronze_};
    for (const auto& name : {project::silver_table(config_.name), project::history_table(config_.name),
                             project::tombstones_table(config_.name)}) {
      if (auto table = run_.lake.catalog.load(name)) tables.push_back(std::move(*table));
    }
    const std::vector<std::string> named = columns_among(tables);
    const auto has_named = [&](const catalog::Table& table) {
      return std::ranges::all_of(named, [&](const std::string& name) { return table.metadata->schema().find(name); });
    };
    if (std::ranges::none_of(tables, has_named)) search_table(bronze_, compared);  // for its error
    for (const catalog::Table& table : tables | std::views::filter(has_named)) search_table(table, compared);
    if (has_named(bronze_)) search_quarantine(named);
    if (!identity_.hashes.empty()) erasure_.criteria.push_back(std::move(identity_));
    return std::move(erasure_);
  }

 private:
  /// Without the table's name before it.
  std::string path_of(const std::string& column) const {
    const bool is_qualified = lower_case(column).starts_with(lower_case(config_.name) + ".") &&
                              govern::find_path(contract_.shape.fields, column) == nullptr;
    return is_qualified ? column.substr(config_.name.size() + 1) : column;
  }

  bool holds_tokens(const std::string& column) const {
    const std::string path = hasher_.names_of(column).front();
    return std::ranges::any_of(config_.pii,
                               [&](const project::PiiRule& rule) {
                                 return rule.pii != project::Pii::kNone &&
                                        project::rule_inside({&rule, 1}, path) != nullptr;
                               }) ||
           project::pii_of(config_.pii, path) != project::Pii::kNone;
  }

  /// The column's cell, in a row that has nothing but this text in it.
  static ingest::LooseRow row_with(const std::string& column, const std::string& text) {
    return {.cells = {{lower_case(column), text}}};
  }

  std::string token_for(const std::string& column, const std::string& literal) const {
    if (govern::parse_token(literal)) return literal;
    const auto token = input_.stored_text(row_with(column, literal), hasher_.names_of(column));
    if (token && govern::parse_token(*token)) return *token;
    throw Error(ErrorKind::kUsage,
                std::format("`{}` holds tokens, and is compared with what is no value of it", column),
                "compare a single tokenized field with a literal of its declared type");
  }

  void refuse_telling_reason(const std::string& reason) const {
    constexpr size_t kTellingBytes = 4;
    for (const std::string& literal : condition_.literals) {
      if (literal.size() < kTellingBytes || !lower_case(reason).contains(lower_case(literal))) continue;
      throw Error(ErrorKind::kUsage, "the reason repeats a value of the condition, and ops.audit would keep it",
                  "give a request's number instead");
    }
  }

  std::optional<Token> cell_of(const sql::Condition::Equality& equality) const {
    if (const auto token = govern::parse_token(equality.literal)) return token;
    const std::string column = path_of(equality.column);
    return input_.cell(row_with(column, equality.literal), hasher_.names_of(column));
  }

  /// These name the subject even where no row has it yet. In a table with a key, only the key's do.
  void take_equalities() {
    std::map<std::vector<std::string>, govern::TokenSet> matches;
    for (const auto& equalities : condition_.alternatives) {
      std::map<std::string, std::optional<Token>> cells;
      bool is_usable = true;
      for (const sql::Condition::Equality& equality : equalities) {
        const std::string column = lower_case(path_of(equality.column));
        const auto cell =
            govern::find_path(contract_.shape.fields, column) != nullptr ? cell_of(equality) : std::nullopt;
        is_usable = is_usable && cell && cells.try_emplace(column, cell).first->second == cell;
      }
      if (!is_usable) continue;
      // One of several values that must all match says nothing by itself.
      if (cells.size() == 1) erasure_.values.insert(hasher_.hash_of_value(*cells.begin()->second));
      if (!config_.merges_by_key()) {
        matches[cells | std::views::keys | std::ranges::to<std::vector>()].insert(
            hasher_.hash_of(cells | std::views::values | std::ranges::to<std::vector>()));
      } else if (cells.size() == config_.key.size()) {
        std::vector<std::optional<Token>> key;
        for (const std::string& column : config_.key) key.push_back(cells[lower_case(column)]);
        take_identity(key);
      }
    }
    for (auto& [columns, hashes] : matches) {
      erasure_.criteria.push_back({.kind = Criterion::Kind::kMatch, .columns = columns, .hashes = std::move(hashes)});
    }
  }

  /// False for a key that lacks a part.
  bool take_identity(std::span<const std::optional<Token>> cells) {
    const bool is_key = identity_.kind == Criterion::Kind::kKey;
    if (is_key && std::ranges::contains(cells, std::optional<Token>())) return false;
    identity_.hashes.insert(hasher_.hash_of(cells));
    if (is_key && cells.size() == 1) erasure_.values.insert(hasher_.hash_of_value(*cells.front()));
    return true;
  }

  /// The top-level columns of these tables that the condition names.
  std::vector<std::string> columns_among(std::span<const catalog::Table> tables) const {
    std::set<std::string> names;
    for (const std::string& column : condition_.columns) {
      const std::string path = lower_case(path_of(column));
      for (const std::string& name : {path, path.substr(0, path.find('.'))}) {
        if (std::ranges::any_of(tables, [&](const auto& table) { return table.metadata->schema().find(name); })) {
          names.insert(name);
        }
      }
    }
    return {names.begin(), names.end()};
  }

  /// DuckDB's messages quote the query, and cells.
  void query(const std::string& select, const std::function<void(const table::Batch&)>& visit) {
    try {
      engine_.execute(select, [&](sql::Result& result) { result.read_batches(sql::ForeignTypes::kRefuse, visit); });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kSql) throw;
      const std::string_view message = error.what();
      const auto columns = decode::source_columns(bronze_.metadata->schema()) |
                           std::views::transform(&iceberg::Field::name) | std::ranges::to<std::vector>();
      throw Error(ErrorKind::kUsage,
                  std::format("the condition cannot be evaluated: {}", message.substr(0, message.find(':'))),
                  std::format("{} has the columns {}; `tarn sql` shows the whole message, which may quote values",
                              config_.name, join(columns, ", ")));
    }
  }

  void search_table(const catalog::Table& table, const govern::Subjects& compared) {
    iceberg::Schema identity;
    std::vector<std::string> selected;
    for (const govern::ColumnNames& names : identity_names_) {
      const auto name =
          std::ranges::find_if(names, [&](const auto& one) { return table.metadata->schema().find(one); });
      if (name == names.end()) continue;
      identity.fields.push_back(*table.metadata->schema().find(*name));
      selected.push_back(quote_identifier(*name));
    }
    if (selected.empty()) return;
    run_.observer.phase_started(table.name.full(), "matching", 0);
    const std::string select = std::format(
        "SELECT DISTINCT {} FROM iceberg_scan({}) AS {} WHERE {}", join(selected, ", "),
        quote_literal(flatten_table(run_, scratch_.lake(), table)), quote_identifier(config_.name), condition_.sql);
    query(select, [&](const table::Batch& result) {
      constexpr auto kStored = govern::Subjects::Form::kStored;
      const table::Batch rows = table::conform(result, identity);
      const std::vector<bool> is_known = compared.find(*rows, identity.fields, kStored);
      hasher_.for_each_row(*rows, identity.fields, kStored, identity_names_, [&](uint32_t row, auto cells) {
        if (!is_known[row]) take_identity(cells);
      });
    });
  }

  /// A rejected row whose cells are with the condition.
  struct Rejected {
    std::vector<std::optional<Token>> key;
    Token payload{};
  };

  /// The condition sees what can be read of a rejected row's plain columns, in their types.
  void search_quarantine(const std::vector<std::string>& named) {
    const auto quarantine = run_.lake.catalog.load(project::quarantine_table(config_.name));
    if (!quarantine || named.empty()) return;
    std::vector<std::string> casts;
    std::vector<govern::ColumnNames> names;
    for (const std::string& name : named) {
      const std::string column = quote_identifier(name);
      names.push_back(hasher_.names_of(name));
      query(std::format("SELECT typeof(any_value({})) FROM {}.{} WHERE false", column, project::kBronze,
                        quote_identifier(config_.name)),
            [&](const table::Batch& type) {
              casts.push_back(std::format("TRY_CAST(col{} AS {}) AS {}", casts.size() + 1,
                                          std::get<std::string>(table::value_at(*type->column(0), 0)), column));
            });
    }
    iceberg::ScanPlan files;
    for (maintain::KeptFile& file : maintain::kept_data_files(run_, *quarantine->metadata)) {
      files.files.push_back({.data = std::move(file.entry)});
    }
    std::vector<Rejected> rows;
    std::vector<std::string> tuples;
    const auto flush = [&] {
      if (rows.empty()) return;
      const std::string select =
          std::format("SELECT _number::BIGINT FROM (SELECT col0 AS _number, {} FROM (VALUES {})) AS {} WHERE {}",
                      join(casts, ", "), join(tuples, ", "), quote_identifier(config_.name), condition_.sql);
      query(select, [&](const table::Batch& numbers) {
        for (int64_t i = 0; i < numbers->num_rows(); ++i) {
          const Rejected& row = rows.at(std::get<int64_t>(table::value_at(*numbers->column(0), i)));
          if (row.key.empty() || !take_identity(row.key)) erasure_.values.insert(hasher_.hash_of_value(row.payload));
        }
      });
      rows.clear();
      tuples.clear();
    };
    ingest::read_quarantine(
        run_.lake.storage, *quarantine->metadata, files, &key_, [&](const auto& origin, const auto& rejection) {
          for (ingest::LooseRow& row : ingest::read_loosely(config_.source, origin.kind, rejection)) {
            const auto cells = literals_of(row, origin, names);
            if (!cells) continue;
            tuples.push_back(std::format("({}, {})", rows.size(), *cells));
            rows.push_back({key_of(row), key_.token_of(rejection.payload)});
          }
          constexpr size_t kRowsInAQuery = 2000;
          if (rows.size() >= kRowsInAQuery) flush();
        });
    flush();
  }

  /// Nothing if it has none of these columns.
  std::optional<std::string> literals_of(ingest::LooseRow& row, const ingest::RowOrigin& origin,
                                         std::span<const govern::ColumnNames> columns) const {
    if (row.cells.empty()) return std::nullopt;
    row.cells.insert(
        {{"_source", origin.source}, {"_run_id", origin.run_id}, {"_ingest_hour", std::to_string(origin.ingest_hour)}});
    std::vector<std::string> literals;
    bool has_any = false;
    for (const govern::ColumnNames& names : columns) {
      const auto text = input_.stored_text(row, names);
      const bool is_text = text && is_utf8(*text) && !text->contains('\0');
      literals.push_back(is_text ? quote_literal(*text) : "NULL::VARCHAR");
      has_any = has_any || is_text;
    }
    return has_any ? std::optional(join(literals, ", ")) : std::nullopt;
  }

  /// Empty unless the table has a key, and the row's cells are in their places.
  std::vector<std::optional<Token>> key_of(const ingest::LooseRow& row) const {
    std::vector<std::optional<Token>> cells;
    if (!config_.merges_by_key() || !row.is_sure) return cells;
    for (const govern::ColumnNames& names : identity_names_) cells.push_back(input_.cell(row, names));
    return cells;
  }

  const observe::RunContext& run_;
  const project::TableConfig& config_;
  const catalog::Table& bronze_;
  const govern::TokenKey& key_;
  decode::Contract contract_;
  govern::Subjects hasher_;  // of no subject
  ingest::ErasedInput input_;
  Rehearsal scratch_;
  sql::Engine engine_;
  sql::Condition condition_;
  Criterion identity_;  // the keys, or the rows
  std::vector<govern::ColumnNames> identity_names_;
  govern::Erasure erasure_;
};

}  // namespace

govern::Erasure find_subject(const observe::RunContext& run, const ErasureRequest& request,
                             const catalog::Table& bronze, const govern::TokenKey& key) {
  return SubjectSearch(run, request, bronze, key).run();
}

}  // namespace tarn::pipeline
