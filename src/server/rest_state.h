#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "access/decision.h"
#include "base/clock.h"
#include "io/sts.h"

namespace tarn::server {

/// Values that are good for a while. Safe to call from any thread.
template <typename Key, typename Value>
class Recent {
 public:
  std::shared_ptr<const Value> find(const Key& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = values_.find(key);
    return found != values_.end() && Time::now() < found->second.first ? found->second.second : nullptr;
  }

  std::shared_ptr<const Value> keep(const Key& key, Value value, std::chrono::milliseconds lifetime) {
    auto kept = std::make_shared<const Value>(std::move(value));
    const Time::time_point now = Time::now();
    const std::scoped_lock lock(mutex_);
    if (now >= next_tidying_) {
      std::erase_if(values_, [&](const auto& entry) { return entry.second.first <= now; });
      next_tidying_ = now + std::chrono::seconds(1);
    }
    values_.insert_or_assign(key, std::pair(now + lifetime, kept));
    return kept;
  }

 private:
  using Time = std::chrono::steady_clock;

  mutable std::mutex mutex_;
  std::map<Key, std::pair<Time::time_point, std::shared_ptr<const Value>>> values_;
  Time::time_point next_tidying_;
};

/// What the REST catalog keeps between requests. Safe to use from any thread.
class RestState {
 public:
  /// They must outlive it.
  RestState(const project::Project& project, io::Http& http, Clock& clock)
      : project_(project), http_(http), clock_(clock) {}

  /// An engine's settings for the files in a folder, which is on S3. They have credentials for those files alone if the
  /// server has `sts`, and the folder `may_be_given`.
  iceberg::Properties storage_config(io::FolderAccess access, const std::function<bool()>& may_be_given);

  /// By metadata location.
  Recent<std::string, std::string> metadata_texts;
  /// By table, metadata location and roles. They also depend on the tags of other tables, so they are kept only
  /// briefly.
  Recent<std::tuple<catalog::TableName, std::string, std::vector<std::string>>, access::Decision> decisions;

  /// Saves committers to one table from refusing each other.
  std::mutex& turn_at(const catalog::TableName& table) {
    return turns_.at(std::hash<std::string>()(table.full()) % turns_.size());
  }
  /// Held from the check that a name or a folder is free until it is taken.
  std::mutex claims;

 private:
  const project::Project& project_;
  io::Http& http_;
  Clock& clock_;
  Recent<std::tuple<std::string, std::string, bool>, iceberg::Properties> configs_;
  std::array<std::mutex, 64> turns_;
};

}  // namespace tarn::server
