#include "decode/shaped_records.h"

#include <algorithm>
#include <utility>

#include "base/calendar.h"

namespace tarn::decode {
namespace {

// These bound what is spent in vain on records that have no steady shape.
constexpr size_t kMostShapes = 4;
constexpr int64_t kRecordsPerLesson = 256;
constexpr int64_t kMostLearningCredit = 8 * kRecordsPerLesson;
constexpr int kMissesToForget = 64;

/// The commonest cases of RowBuilder::put(). False for any other.
bool put_as_it_is(Column& column, const JsonToken& value) {
  using enum iceberg::TypeKind;
  if (column.constraints || column.coding.encoding != project::ValueEncoding::kUnstated) return false;
  const iceberg::TypeKind kind = column.kind();
  if (value.is_integer && kind == kLong) {
    column.buffer.append_value(value.integer);
  } else if (value.is_integer && kind == kInt && std::in_range<int32_t>(value.integer)) {
    column.buffer.append_value(static_cast<int32_t>(value.integer));
  } else if (value.kind == ScalarKind::kString && kind == kString) {
    column.buffer.append_bytes(value.text);
  } else if (value.kind == ScalarKind::kString && (kind == kTimestamp || kind == kTimestampTz)) {
    const std::optional<Timestamp> time = parse_timestamp(value.text);
    if (!time || time->has_offset != (kind == kTimestampTz)) return false;
    column.buffer.append_value(time->micros());
  } else {
    return false;
  }
  return true;
}

}  // namespace

ShapedRecords::ShapedRecords(RowBuilder& rows) : rows_(rows), learning_credit_(kMostLearningCredit) {
  const project::SourceConfig& source = rows.config().source;
  if (source.has_connect_messages()) marker_.emplace(source.unavailable_value);
}

const RecordShape* ShapedRecords::match(std::string_view text) {
  ++learning_credit_;
  for (size_t index = 0; index < shapes_.size(); ++index) {
    if (!matcher_.match(shapes_[index].json, text)) continue;
    misses_ = 0;
    if (index == 0) return shapes_.data();
    std::swap(shapes_[index], shapes_[index - 1]);
    return &shapes_[index - 1];
  }
  if (++misses_ > kMissesToForget) {
    forget();
    misses_ = 1;
  }
  return nullptr;
}

void ShapedRecords::learn(std::string_view text) {
  const bool is_known = misses_ == 0;
  if (is_known || learning_credit_ < kRecordsPerLesson) return;
  learning_credit_ = std::min(learning_credit_, kMostLearningCredit) - kRecordsPerLesson;
  auto shape = RecordShape::of(text, marker_.has_value(), rows_, parser_);
  if (!shape) return;
  if (shapes_.size() == kMostShapes) shapes_.pop_back();
  shapes_.push_back(std::move(*shape));
}

bool ShapedRecords::put_cells(const RecordShape& shape) {
  const auto put = [&](Column& column, const JsonToken& value) {
    if (marker_ && marker_->find(value.written, value.written.end()) != nullptr) return false;
    if (put_as_it_is(column, value)) return true;
    const bool is_required = column.required && (column.is_key || !shape.is_delete);
    return !(is_required && value.kind == ScalarKind::kNull) && rows_.put(column, value.scalar());
  };
  rows_.begin_row(shape.is_delete);
  const auto is_put = [&](const auto& cell) { return put(*cell.second, matcher_.values()[cell.first]); };
  if (std::ranges::all_of(shape.cells, is_put) && rows_.close_struct(rows_.root())) return true;
  rows_.discard_row();
  return false;
}

bool ShapedRecords::read_row(std::string_view text) {
  const RecordShape* shape = match(text);
  return shape != nullptr && put_cells(*shape);
}

bool ShapedRecords::read_envelope(std::string_view text, const Position& arrival) {
  const RecordShape* matched = match(text);
  if (matched == nullptr) return false;
  const RecordShape& shape = *matched;
  const JsonToken* values = matcher_.values();
  const JsonToken& op = values[shape.operation];
  if (op.kind != ScalarKind::kString || op.text.size() != 1) return false;
  const auto operation = static_cast<Operation>(op.text[0]);
  const bool brings_row =
      operation == Operation::kCreate || operation == Operation::kUpdate || operation == Operation::kRead;
  if (shape.is_delete ? operation != Operation::kDelete : !brings_row) return false;
  for (const auto& [before, after] : shape.keys) {
    if (values[before].written != values[after].written) return false;
  }

  DebeziumSource source;
  for (const auto& [place, field] : shape.source) {
    const JsonToken& value = values[place];
    if (!(value.is_integer && source.take_integer(field, value.integer)) && !source.take(field, value.scalar())) {
      return false;
    }
  }
  if (!put_cells(shape)) return false;
  rows_.accept_row(operation, source.position(source.is_snapshot_row(operation), arrival), source.commit_micros());
  return true;
}

}  // namespace tarn::decode
