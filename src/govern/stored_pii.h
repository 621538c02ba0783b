#pragma once

#include "iceberg/table_metadata.h"
#include "project/table_config.h"
#include "table/table_draft.h"

// Bronze records which of its fields hold tokens, by field id, so that no field ever holds both tokens and cleartext.
namespace tarn::govern {

/// Throws kProject if the table's `pii` rules, or their absence, contradict what `bronze` has stored.
void check_stored_pii(const project::TableConfig& config, const iceberg::TableMetadata& bronze);

bool has_stored_tokens(const iceberg::TableMetadata& bronze);

/// Call it once the draft has its columns.
void record_tokenized_fields(const project::TableConfig& config, table::TableDraft& bronze);

}  // namespace tarn::govern
