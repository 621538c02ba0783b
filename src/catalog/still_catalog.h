#pragma once

#include <map>
#include <mutex>

#include "catalog/forwarding_catalog.h"

namespace tarn::catalog {

/// Shows each table and view as it was when first loaded, so that what is decided of one is true of what is then read.
class StillCatalog final : public ForwardingCatalog {
 public:
  using ForwardingCatalog::ForwardingCatalog;

  std::optional<Table> load(const TableName& name) override {
    const std::scoped_lock lock(mutex_);
    return tables_.contains(name) ? tables_.at(name) : tables_.emplace(name, real().load(name)).first->second;
  }

  std::optional<View> load_view(const TableName& name) override {
    const std::scoped_lock lock(mutex_);
    return views_.contains(name) ? views_.at(name) : views_.emplace(name, real().load_view(name)).first->second;
  }

  void forget() {
    const std::scoped_lock lock(mutex_);
    tables_.clear();
    views_.clear();
  }

 private:
  std::mutex mutex_;
  std::map<TableName, std::optional<Table>> tables_;
  std::map<TableName, std::optional<View>> views_;
};

}  // namespace tarn::catalog
