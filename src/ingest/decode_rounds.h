#pragma once

#include <functional>
#include <vector>

#include "decode/contract.h"

namespace tarn::ingest {

/// Calls `round`, which decodes under `contract`, and again under a wider one for as long as it gives drifts.
void decode_in_rounds(decode::Contract& contract, const std::function<std::vector<decode::Drift>()>& round);

}  // namespace tarn::ingest
