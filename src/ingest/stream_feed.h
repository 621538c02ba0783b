#pragma once

#include <memory>
#include <optional>

#include "decode/avro_messages.h"
#include "observe/run_context.h"

namespace tarn::source {
class RecordStreams;
}

namespace tarn::ingest {

/// Brings the topics or streams of one source into bronze. How far each has been read commits with its rows, and
/// nothing is stored at the source, so any number of processes may do this at once. For one thread.
class StreamFeed {
 public:
  /// `source` must outlive it. With `one_batch_bytes`, a step takes one batch of that size, and otherwise all that the
  /// stream has when it starts.
  explicit StreamFeed(const project::StreamSource& source, std::optional<int64_t> one_batch_bytes = {});
  ~StreamFeed();

  observe::StepReport ingest(const observe::RunContext& run, const project::TableConfig& config);

 private:
  struct Reading;
  /// Whether it has reached the end.
  bool take_batch(const observe::RunContext& run, const project::TableConfig& config, Reading& reading);

  const project::StreamSource& source_;
  std::optional<int64_t> one_batch_bytes_;
  decode::SchemaLookup schemas_;
  std::unique_ptr<source::RecordStreams> streams_;
};

}  // namespace tarn::ingest
