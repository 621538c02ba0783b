#include "ingest/decode_rounds.h"

#include "base/error.h"

namespace tarn::ingest {

void decode_in_rounds(decode::Contract& contract, const std::function<std::vector<decode::Drift>()>& round) {
  for (auto drifts = round(); !drifts.empty(); drifts = round()) {
    const decode::Contract before = contract;
    for (const decode::Drift& drift : drifts) contract.widen(drift);
    ensure(contract.shape != before.shape || contract.has_unchanged_cells != before.has_unchanged_cells,
           "a drift widens the contract");
  }
}

}  // namespace tarn::ingest
