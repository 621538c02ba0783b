#pragma once

#include <utility>

#include "catalog/catalog.h"

namespace tarn::catalog {

/// A base for a catalog that differs from another in a few calls. That one must outlive it.
class ForwardingCatalog : public Catalog {
 public:
  explicit ForwardingCatalog(Catalog& real) : real_(real) {}

  std::vector<std::string> list_namespaces() override { return real_.list_namespaces(); }
  std::vector<TableName> list_tables() override { return real_.list_tables(); }
  std::optional<Table> load(const TableName& name) override { return real_.load(name); }
  Placement place_table(const TableName& name, std::string location) override {
    return real_.place_table(name, std::move(location));
  }
  CommitResult commit(std::span<const TableCommit> commits) override { return real_.commit(commits); }
  void check_not_left_behind(const Table& table) override { real_.check_not_left_behind(table); }
  std::vector<TableName> list_views() override { return real_.list_views(); }
  std::optional<View> load_view(const TableName& name) override { return real_.load_view(name); }
  CommitResult commit_view(const ViewCommit& commit) override { return real_.commit_view(commit); }
  std::vector<Pointer> pointers() override { return real_.pointers(); }
  CommitResult repoint(std::span<const PointerSwap> swaps) override { return real_.repoint(swaps); }

 protected:
  Catalog& real() const { return real_; }

 private:
  Catalog& real_;
};

}  // namespace tarn::catalog
