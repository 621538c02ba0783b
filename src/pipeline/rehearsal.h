#pragma once

#include <memory>

#include "table/lake.h"

namespace tarn::pipeline {

/// A catalog that starts as the lake's is, and keeps its commits to itself. Their files go to the lake's storage.
std::unique_ptr<catalog::Catalog> catalog_in_memory(const table::Lake& lake);

/// A lake that starts as another is, and keeps every change to itself: commits in memory, and new files in a temporary
/// folder that goes with it.
class Rehearsal {
 public:
  /// `real`'s parts must outlive it.
  explicit Rehearsal(const table::Lake& real);
  ~Rehearsal();

  table::Lake lake() const { return {*storage_, *catalog_, real_.clock, real_.ids}; }

 private:
  table::Lake real_;
  std::unique_ptr<io::Storage> storage_;
  std::unique_ptr<catalog::Catalog> catalog_;
};

}  // namespace tarn::pipeline
