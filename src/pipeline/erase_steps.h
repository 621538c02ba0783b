#pragma once

#include <span>

#include "govern/erasure.h"
#include "govern/token_key.h"
#include "pipeline/erasure_request.h"

namespace tarn::pipeline {

/// Applies recorded erasures of one table from their hashes alone, and marks them as finished unless the receipt gains
/// a problem. It does not throw.
void apply_erasures(const observe::RunContext& run, std::span<const govern::Erasure> erasures,
                    const govern::TokenKey& key, ErasureReceipt& receipt);

/// Fills in the receipt as that would, for an erasure that need not be recorded.
void foresee_erasures(const observe::RunContext& run, std::span<const govern::Erasure> erasures,
                      const govern::TokenKey& key, ErasureReceipt& receipt);

}  // namespace tarn::pipeline
