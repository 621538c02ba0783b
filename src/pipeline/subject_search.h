#pragma once

#include "govern/erasure.h"
#include "govern/token_key.h"
#include "pipeline/erasure_request.h"

namespace tarn::pipeline {

/// Evaluates the condition on every row that the table's files still have, deleted and rejected ones too, and gives
/// the `criteria` and `values` of an erasure. It is the only step that sees the condition.
govern::Erasure find_subject(const observe::RunContext& run, const ErasureRequest& request,
                             const catalog::Table& bronze, const govern::TokenKey& key);

}  // namespace tarn::pipeline
