#include "pipeline/rehearsal.h"

#include <algorithm>
#include <format>
#include <map>
#include <mutex>
#include <set>

#include "catalog/pointer_catalog.h"
#include "io/local_storage.h"
#include "sql/spill_folder.h"

namespace tarn::pipeline {
namespace {

using catalog::PointerKind;

class RehearsedStorage final : public io::Storage {
 public:
  explicit RehearsedStorage(io::Storage& real) : real_(real) { folder_.create(); }

  std::unique_ptr<io::InputFile> open(const std::string& location) override {
    const auto own = stand_in(location);
    return own ? local_.open(*own) : real_.open(location);
  }

  std::unique_ptr<io::OutputFile> create(const std::string& location) override {
    const std::scoped_lock lock(mutex_);
    const auto added = stand_ins_.try_emplace(location, std::format("{}/{}", folder_.path(), stand_ins_.size()));
    return local_.create(added.first->second);
  }

  void remove(const std::string& location) override {
    if (const auto own = stand_in(location)) local_.remove(*own);
  }

  std::optional<io::FileInfo> stat(const std::string& location) override {
    const auto own = stand_in(location);
    auto info = own ? local_.stat(*own) : real_.stat(location);
    if (info) info->location = location;
    return info;
  }

  /// Only sources are listed, and a run adds nothing to them.
  std::vector<io::FileInfo> list(const std::string& folder) override { return real_.list(folder); }
  void sync() override {}

 private:
  std::optional<std::string> stand_in(const std::string& location) {
    const std::scoped_lock lock(mutex_);
    const auto found = stand_ins_.find(location);
    return found != stand_ins_.end() ? std::optional(found->second) : std::nullopt;
  }

  io::Storage& real_;
  io::LocalStorage local_;
  sql::SpillFolder folder_;
  std::mutex mutex_;
  std::map<std::string, std::string> stand_ins_;
};

/// Nobody else writes here, so no swap is refused.
class RehearsedPointers final : public catalog::PointerStore {
 public:
  explicit RehearsedPointers(catalog::Catalog& real) : real_(real) {}

  std::vector<std::string> list_namespaces() override {
    std::set<std::string> spaces(std::from_range, real_.list_namespaces());
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, location] : pointers_) {
      if (location) spaces.insert(key.first.space);
    }
    return {spaces.begin(), spaces.end()};
  }

  std::vector<catalog::TableName> list(PointerKind kind) override {
    std::set<catalog::TableName> names(std::from_range,
                                       kind == PointerKind::kView ? real_.list_views() : real_.list_tables());
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, location] : pointers_) {
      if (key.second != kind) continue;
      if (location) {
        names.insert(key.first);
      } else {
        names.erase(key.first);
      }
    }
    return {names.begin(), names.end()};
  }

  std::optional<std::string> find(const catalog::TableName& name, PointerKind kind) override {
    const std::scoped_lock lock(mutex_);
    const Key key(name, kind);
    if (!pointers_.contains(key)) {
      const auto location = [](const auto& loaded) { return loaded.metadata_location; };
      pointers_[key] =
          kind == PointerKind::kView ? real_.load_view(name).transform(location) : real_.load(name).transform(location);
    }
    return pointers_[key];
  }

  std::vector<catalog::Pointer> all() override {
    std::vector<catalog::Pointer> found;
    for (const PointerKind kind : {PointerKind::kTable, PointerKind::kView}) {
      for (const catalog::TableName& name : list(kind)) {
        if (auto location = find(name, kind)) found.push_back({name, kind, std::move(*location)});
      }
    }
    std::ranges::sort(found, {}, &catalog::Pointer::name);
    return found;
  }

  void check_not_left_behind(const catalog::TableName& /*name*/, const std::string& /*location*/) override {}

  catalog::CommitResult swap(std::span<const catalog::PointerSwap> swaps) override {
    const std::scoped_lock lock(mutex_);
    for (const catalog::PointerSwap& swap : swaps) pointers_[{swap.name, swap.kind}] = swap.to;
    return {.outcome = catalog::CommitOutcome::kLanded};
  }

 private:
  using Key = std::pair<catalog::TableName, PointerKind>;

  catalog::Catalog& real_;
  std::mutex mutex_;
  std::map<Key, std::optional<std::string>> pointers_;  // each as first seen, until it is swapped
};

}  // namespace

std::unique_ptr<catalog::Catalog> catalog_in_memory(const table::Lake& lake) {
  return catalog::make_pointer_catalog(std::make_unique<RehearsedPointers>(lake.catalog), lake.storage, lake.clock,
                                       lake.ids);
}

Rehearsal::Rehearsal(const table::Lake& real)
    : real_(real),
      storage_(std::make_unique<RehearsedStorage>(real.storage)),
      catalog_(catalog_in_memory({*storage_, real.catalog, real.clock, real.ids})) {}

Rehearsal::~Rehearsal() = default;

}  // namespace tarn::pipeline
