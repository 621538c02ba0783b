#pragma once

#include <chrono>
#include <set>
#include <string>

#include "base/units.h"

namespace tarn::ingest {

struct FeedOptions {
  std::set<std::string> wanted;  // the tables to ingest; the source's others only hold the slot back
  /// A read stops at the first commit after so many bytes. A table that has twice as many waiting takes no more.
  int64_t batch_bytes = 512 * kMiB;
  /// For another process to let go of the slot.
  std::chrono::milliseconds patience = std::chrono::seconds(5);
  /// For an open transaction that a snapshot has to wait for.
  std::chrono::seconds snapshot_patience = std::chrono::minutes(1);
  /// In a rehearsal: take a snapshot, and load no table from it unless asked.
  bool only_compares = false;
};

/// A snapshot's rows in bronze.
struct CopiedRows {
  std::string position;
  int64_t rejected = 0;
};

}  // namespace tarn::ingest
