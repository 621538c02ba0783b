#pragma once

#include <optional>
#include <random>
#include <span>

#include "pipeline/pipeline_fixture.h"
#include "pipeline/stream_model.h"

// Seeded change streams, and the tables that take them.
namespace tarn::test {

struct StreamShape {
  int events = 60;
  int keys = 0;
  int truncates = 0;  // about
  bool has_unchanged = false;
  bool has_key_changes = false;
  bool has_history = false;
  int format_version = 2;
  int files = 6;  // about
  int64_t memory_limit_bytes = kGiB;
};

class RandomStream {
 public:
  RandomStream(uint64_t seed, const StreamShape& shape) : random_(seed) {
    int64_t place = below(2) == 0 ? 1 : 0xFFFFFF00;  // so that positions gain digits on the way
    // Few values, so that many changes alter nothing.
    const auto cell = [&] {
      const bool is_unchanged = shape.has_unchanged && below(3) == 0;
      return is_unchanged ? std::nullopt : std::optional(std::format("v{}", below(shape.has_history ? 2 : 1000)));
    };
    for (int i = 0; i < shape.events; ++i) {
      const bool follows_truncate = !events_.empty() && events_.back().op == 't';
      place += below(follows_truncate ? 2 : 6) == 0 ? 0 : 1 + below(40);
      const char op = below(shape.events) < shape.truncates ? 't' : "ccuuuuuudd"[below(10)];
      events_.push_back({op, place, below(shape.keys) - 3, below(4) / 3, cell(), cell()});
      if (shape.has_key_changes && op == 'u' && below(2) == 0) change_key_of_last();
    }
  }

  int below(size_t limit) { return static_cast<int>(random_() % limit); }

  /// Every event: in the log's order, or with a third of them more than once, in any order or nearly the log's.
  std::vector<StreamEvent> delivery() {
    if (below(4) == 0) return events_;
    std::vector<StreamEvent> delivered;
    for (const StreamEvent& event : events_) {
      delivered.push_back(event);
      if (below(3) == 0) delivered.push_back(delivered[below(delivered.size())]);
    }
    const size_t reach = below(2) == 0 ? delivered.size() : 4;
    for (size_t i = 0; i < delivered.size(); ++i) {
      std::swap(delivered[i], delivered[i + below(std::min(reach, delivered.size() - i))]);
    }
    return delivered;
  }

 private:
  /// Takes the key of a recent event as the old one, so that chains form. Half become a delete and a create.
  void change_key_of_last() {
    StreamEvent& event = events_.back();
    const int old_id = events_[events_.size() - 1 - below(std::min<size_t>(events_.size(), 4))].id;
    if (old_id == event.id) return;
    event.doc.reset();
    if (below(2) == 0) {
      event.old_id = old_id;
    } else {
      event.op = 'c';
      events_.insert(events_.end() - 1, {.op = 'd', .place = event.place, .id = old_id});
    }
  }

  std::mt19937_64 random_;
  std::vector<StreamEvent> events_;
};

inline std::string stream_key(int id) { return std::format(R"("id":{},"tenant":"t{}")", id, id % 2); }

inline std::string stream_message(const StreamEvent& event, bool is_mysql) {
  const std::string marker = "__debezium_unavailable_value";
  const std::string key = stream_key(event.id);
  const std::string row = event.op == 'd' ? std::format("{{{}}}", key)
                                          : std::format(R"({{{},"region":{},"v":"{}","doc":"{}"}})", key, event.region,
                                                        event.value.value_or(marker), event.doc.value_or(marker));
  std::string message = postgres_event(event.op, event.place, row, event.place);
  if (event.old_id) message.replace(message.find("null"), 4, std::format("{{{}}}", stream_key(*event.old_id)));
  if (is_mysql) {
    const std::string lsn = std::format(R"("lsn":{})", event.place);
    message.replace(message.find(lsn), lsn.size(),
                    std::format(R"("file":"bin.{:06}","pos":{},"row":{})", 999'998 + event.place / 300,
                                event.place % 300 / 4, event.place % 4));
  }
  return message;
}

inline std::string random_table_keys(RandomStream& stream, const StreamShape& shape) {
  std::string keys = stream.below(2) == 0 ? "key: [id]\n" : "key: [tenant, id]\n";
  keys += stream.below(2) == 0 ? "write_mode: merge-on-read\n" : "write_mode: copy-on-write\n";
  keys +=
      std::array{"", "partition_by: [region]\n", "partition_by: [\"bucket(2, id)\"]\nsort_by: [v]\n"}[stream.below(3)];
  if (shape.has_history) keys += stream.below(2) == 0 ? "history: true\n" : "history: {track: [region, v]}\n";
  return keys + std::format("format_version: {}\n", shape.format_version) +
         "schema: [{name: region, type: int}, {name: id, type: long}, {name: tenant, type: string}, "
         "{name: v, type: string}, {name: doc, type: string}]\n";
}

/// Expects silver, and history if it is kept, to be what these events give.
inline void expect_tables_of(OrdersProject& project, std::span<const StreamEvent> events) {
  const auto& history = project.config.tables[0].history;
  const StreamModel model(events, history && history->track.empty());
  ASSERT_EQ(project.rows({"silver", "orders"}, {"id", "region", "v", "doc"}), model.rows());
  if (!history) return;
  ASSERT_EQ(project.rows({"silver", "orders_history"},
                         {"id", "region", "v", "doc", "_valid_from", "_valid_to", "_is_current"}),
            model.versions());
}

}  // namespace tarn::test
