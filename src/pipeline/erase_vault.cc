#include "pipeline/erase_vault.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <mutex>
#include <ranges>
#include <set>

#include "govern/cell_tokens.h"
#include "govern/erasure_log.h"
#include "govern/stored_pii.h"
#include "govern/vault.h"
#include "maintain/file_rewrite.h"
#include "project/added_columns.h"
#include "project/table_names.h"
#include "table/cells.h"
#include "table/table_reader.h"

namespace tarn::pipeline {
namespace {

using GoingTraces = std::map<catalog::TableName, std::optional<maintain::Traces>>;

maintain::RowFinder find_vault_rows(std::function<bool(const govern::Token&)> is_wanted) {
  return maintain::find_by_batch(
      [](const iceberg::Schema& all) { return iceberg::Schema{.fields = {*all.find("token")}}; },
      [test = std::move(is_wanted)](const table::Batch& batch, const iceberg::Schema&) {
        const table::Cells tokens(batch->column(0));
        std::vector<bool> found(batch->num_rows());
        for (int64_t row = 0; row < batch->num_rows(); ++row) {
          found[row] = !tokens.is_null(row) && test(tokens.as<govern::Token>(row));
        }
        return found;
      });
}

bool may_hold_text(const iceberg::Type& type) {
  return type.kind == iceberg::TypeKind::kString ||
         std::ranges::any_of(type.fields, may_hold_text, &iceberg::Field::type);
}

/// Strikes out the tokens that some file of the lake has.
class UnusedTokens {
 public:
  UnusedTokens(const observe::RunContext& run, govern::TokenSet tokens, const GoingTraces* going)
      : run_(run), going_(going), tokens_(std::move(tokens)) {}

  /// It reads only the files that are new since the last call.
  const govern::TokenSet& now() {
    for (const catalog::TableName& name : run_.lake.catalog.list_tables()) {
      const bool is_rebuilt = going_ != nullptr && going_->contains(name) && !going_->at(name);
      if (tokens_.empty() || is_rebuilt || !may_have_tokens(name)) continue;
      if (const auto table = run_.lake.catalog.load(name)) strike_out(*table);
    }
    return tokens_;
  }

 private:
  bool may_have_tokens(const catalog::TableName& name) const {
    if (name.space == project::kOps || name.space == project::kQuarantine) return false;
    return name != govern::vault_name() && name != govern::erasures_name() &&
           std::ranges::none_of(run_.project.tables, [&](const project::TableConfig& config) {
             return name == project::ledger_table(config.name) ||
                    (std::ranges::contains(project::tables_of_source(config.name), name) && !has_tokens(config));
           });
  }

  /// Its file may have lost the rule.
  bool has_tokens(const project::TableConfig& config) const {
    const auto bronze = run_.lake.catalog.load(project::bronze_table(config.name));
    return config.has_secrets() || !bronze || govern::has_stored_tokens(*bronze->metadata);
  }

  void strike_out(const catalog::Table& table) {
    std::vector<maintain::KeptFile> files = maintain::kept_data_files(run_, *table.metadata);
    std::erase_if(files, [&](const maintain::KeptFile& file) { return read_.contains(file.entry.file.path); });
    const auto used = run_.executor.map(files, [&](const maintain::KeptFile& file) { return used_in(table, file); });
    for (const govern::Token& token : used | std::views::join) tokens_.erase(token);
    for (const maintain::KeptFile& file : files) read_.insert(file.entry.file.path);
  }

  govern::TokenSet used_in(const catalog::Table& table, const maintain::KeptFile& file) const {
    iceberg::Schema texts = *file.schema;
    std::erase_if(texts.fields, [](const iceberg::Field& field) {
      return !may_hold_text(field.type) || project::is_added_column(field.name);
    });
    govern::TokenSet used;
    if (texts.fields.empty()) return used;
    iceberg::RowSet skipped;
    if (going_ != nullptr && going_->contains(table.name) &&
        going_->at(table.name)->rows.contains(file.entry.file.path)) {
      skipped = going_->at(table.name)->rows.at(file.entry.file.path);
    }
    table::FileReader reader(run_.lake.storage, *table.metadata, file.entry.file);
    table::read_live_rows(reader, skipped, texts, [&](const table::Batch& batch) {
      for (const table::Column& column : batch->columns()) {
        govern::for_each_stored_token(*column, [&](const govern::Token& token) {
          if (tokens_.contains(token)) used.insert(token);
        });
      }
    });
    return used;
  }

  const observe::RunContext& run_;
  const GoingTraces* going_;
  govern::TokenSet tokens_;
  std::set<std::string> read_;
};

/// Those of the subjects or, with null, all.
govern::TokenSet tokens_in_vault(const observe::RunContext& run, const catalog::Table& vault,
                                 const govern::Subjects* subjects) {
  govern::TokenSet tokens;
  std::mutex mutex;
  const auto gather = [&](const govern::Token& token) {
    if (subjects != nullptr && !subjects->has_value(token)) return false;
    const std::scoped_lock lock(mutex);
    tokens.insert(token);
    return true;
  };
  maintain::TraceSearch(run, find_vault_rows(gather)).search(vault, 0);
  return tokens;
}

}  // namespace

void erase_from_vault(const observe::RunContext& run, const govern::Subjects& subjects, int64_t since_hour,
                      const GoingTraces* going, maintain::PurgedTables& purged) {
  const auto vault = run.lake.catalog.load(govern::vault_name());
  if (!vault || vault->metadata->head() == nullptr) return;
  // Once events have left bronze, any original that no row leads to may be an earlier one of the subject.
  UnusedTokens unused(run, tokens_in_vault(run, *vault, since_hour == 0 ? nullptr : &subjects), going);
  // The vault is loaded before the tables, so a row that another run adds meanwhile is seen to be used, or is not seen.
  const auto search = [&](const catalog::Table& table) {
    const govern::TokenSet& tokens = unused.now();
    const auto is_unused = [&](const govern::Token& token) { return tokens.contains(token); };
    return maintain::TraceSearch(run, find_vault_rows(is_unused)).search(table, since_hour);
  };
  const maintain::Purge purge{
      .tables = {govern::vault_name()}, .search = search, .remove = [&](auto files, auto& draft, auto& written) {
        maintain::rewrite_without(run, files, draft, written);
      }};
  (going != nullptr ? maintain::foresee_purge : maintain::purge_tables)(run, purge, purged);
}

}  // namespace tarn::pipeline
