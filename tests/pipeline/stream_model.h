#pragma once

#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "iceberg/value.h"

namespace tarn::test {

struct StreamEvent {
  char op;
  int64_t place;  // in the log, and its time in milliseconds
  int id;
  int region;
  std::optional<std::string> value;  // this and the next: none if unchanged
  std::optional<std::string> doc;
  std::optional<int> old_id;  // of an update that changes the key
};

/// The simple model: each event in the log's order, on a map. History looks at the map after each position.
class StreamModel {
 public:
  /// The events are in their order of arrival. Unless it tracks all columns, history tracks `region` and `v`.
  StreamModel(std::span<const StreamEvent> arrived, bool tracks_all) : tracks_all_(tracks_all) {
    std::vector<StreamEvent> events;
    for (const StreamEvent& event : arrived) {
      if (event.old_id) events.push_back({.op = 'd', .place = event.place, .id = *event.old_id});
      events.push_back(event);
    }
    std::ranges::stable_sort(events, {}, [](const StreamEvent& one) { return std::pair(one.place, one.op != 't'); });
    const auto same_place = [](const StreamEvent& left, const StreamEvent& right) { return left.place == right.place; };
    for (const std::span<StreamEvent> at_place : std::views::chunk_by(events, same_place)) apply_place(at_place);
  }

  /// "id region v doc", sorted.
  std::vector<std::string> rows() const {
    std::vector<std::string> texts;
    texts.reserve(table_.size());
    for (const auto& [id, row] : table_) texts.push_back(text_of(id, row));
    std::ranges::sort(texts);
    return texts;
  }

  /// Likewise, then "_valid_from _valid_to _is_current".
  std::vector<std::string> versions() const {
    std::vector<std::string> texts;
    for (const auto& [id, versions] : history_) {
      for (const Version& one : versions) {
        texts.push_back(std::format("{} {} {} {}", text_of(id, one.row), time_of(one.from),
                                    one.to ? time_of(*one.to) : "null", !one.to));
      }
    }
    std::ranges::sort(texts);
    return texts;
  }

 private:
  struct Row {
    int region = 0;
    std::string value = "null";
    std::string doc = "null";
  };

  struct Version {
    Row row;
    int64_t from;
    std::optional<int64_t> to;
  };

  static std::string text_of(int id, const Row& row) {
    return std::format("{} {} {} {}", id, row.region, row.value, row.doc);
  }

  static std::string time_of(int64_t millis) {
    return iceberg::format_value({.kind = iceberg::TypeKind::kTimestampTz}, millis * 1000);
  }

  /// Where just one key is deleted, an insert or a key without a row starts from the row that the first such delete
  /// removes.
  void apply_place(std::span<StreamEvent> events) {
    std::set<int> deleted;
    for (const StreamEvent& event : events) {
      if (event.op == 'd') deleted.insert(event.id);
    }
    std::ranges::stable_partition(events,
                                  [&](const StreamEvent& one) { return one.op == 't' || deleted.contains(one.id); });
    std::optional<Row> old_row;
    bool awaits_delete = deleted.size() == 1;
    std::vector<int> touched;
    for (const StreamEvent& event : events) {
      if (event.op == 'd' && std::exchange(awaits_delete, false) && table_.contains(event.id))
        old_row = table_[event.id];
      const bool is_new_key = !deleted.contains(event.id) && (event.op == 'c' || !table_.contains(event.id));
      if (old_row && is_new_key) table_[event.id] = *old_row;
      apply(event, touched);
    }
    for (const int id : touched) observe(id, events[0].place);
  }

  void apply(const StreamEvent& event, std::vector<int>& touched) {
    touched.push_back(event.id);
    if (event.op == 't') {
      for (const auto& [id, row] : table_) touched.push_back(id);
      table_.clear();
    } else if (event.op == 'd') {
      table_.erase(event.id);
    } else {
      Row& row = table_[event.id];
      row = {event.region, event.value.value_or(row.value), event.doc.value_or(row.doc)};
    }
  }

  void observe(int id, int64_t place) {
    std::vector<Version>& versions = history_[id];
    Version* open = versions.empty() || versions.back().to ? nullptr : &versions.back();
    const auto now = table_.find(id);
    if (open != nullptr && now != table_.end() && open->row.region == now->second.region &&
        open->row.value == now->second.value && (!tracks_all_ || open->row.doc == now->second.doc)) {
      open->row = now->second;
      return;
    }
    if (open != nullptr) open->to = place;
    if (now != table_.end()) versions.push_back({now->second, place, std::nullopt});
  }

  bool tracks_all_;
  std::map<int, Row> table_;
  std::map<int, std::vector<Version>> history_;
};

}  // namespace tarn::test
