#include "ingest/decode_read.h"

#include "decode/avro_rows.h"
#include "decode/csv_rows.h"
#include "decode/json_lines.h"
#include "decode/json_values.h"
#include "decode/parquet_rows.h"

namespace tarn::ingest {
namespace {

/// Where in the file's text the read begins.
int64_t text_offset_of(const FileRead& read, const io::InputFile& file, io::ByteSource& text,
                       decode::RowBuilder& rows) {
  if (read.form.is_plain() || read.range.begin == 0) return read.range.begin;
  const source::TextExtent before = source::measure_text(file, read.range.begin, read.form);
  const bool has_grown_line = read.kind == decode::FileKind::kCsv && before.last_line_offset < before.size_bytes &&
                              text.read(before.size_bytes, 1).find_first_not_of("\r\n") == 0;
  if (!has_grown_line) return before.size_bytes;
  rows.tally("line", "read again after it grew; its first part stays in bronze");
  return before.last_line_offset;
}

/// A compressed stream that is whole has all that its writer meant it to, so its last value is merely at fault.
void wait_for_last_value(const FileRead& read, const decode::RowBuilder& rows) {
  if (read.form.compression == source::Compression::kNone || rows.config().mode == project::TableMode::kSnapshot) {
    throw io::unfinished_input("the last JSON value is unfinished");
  }
}

void decode_json_lines(const FileRead& read, io::ByteSource& text, int64_t begin, decode::RowBuilder& rows) {
  decode::JsonLines decoder(rows);
  source::read_lines(text, begin, decode::kJsonPadding, [&](std::string_view lines, int64_t offset) {
    if (decode::is_unfinished_json(lines.substr(lines.rfind('\n') + 1))) wait_for_last_value(read, rows);
    return decoder.decode(lines, offset);
  });
}

void decode_json_values(const FileRead& read, io::ByteSource& text, int64_t begin, decode::RowBuilder& rows) {
  decode::JsonRecords records(rows);
  decode::JsonValues values(text, begin);
  while (const auto value = values.next()) {
    if (rows.has_seen_enough()) return;
    if (!value->is_finished) wait_for_last_value(read, rows);
    if (!records.read(value->text, value->offset)) rows.reject_row(value->line, value->text);
  }
  if (values.open_array()) throw io::unfinished_input("its JSON array is unfinished");
}

void decode_text(const FileRead& read, const io::InputFile& file, decode::RowBuilder& rows) {
  source::FileText text(file, read.range.end, read.form);
  const int64_t begin = text_offset_of(read, file, text, rows);
  if (read.kind == decode::FileKind::kCsv) {
    decode::decode_csv(rows, text, begin);
  } else if (read.json_layout == decode::JsonLayout::kLines) {
    decode_json_lines(read, text, begin, rows);
  } else {
    decode_json_values(read, text, begin, rows);
  }
}

}  // namespace

uint64_t decode_read(const observe::RunContext& run, const FileRead& read, const io::InputFile& file,
                     decode::RowBuilder& rows) {
  if (read.can_be_cut()) {
    decode::JsonLines decoder(rows);
    return source::read_lines(file, read.range, decode::kJsonPadding, [&](std::string_view lines, int64_t offset) {
      run.observer.advanced(std::ssize(lines));
      return decoder.decode(lines, offset);
    });
  }
  if (read.kind == decode::FileKind::kParquet) {
    decode::decode_parquet(rows, run.lake.storage, read.file.info.location);
  } else if (read.kind == decode::FileKind::kAvro) {
    decode::decode_avro(rows, file, read.range.begin, read.range.end);
  } else {
    decode_text(read, file, rows);
  }
  run.observer.advanced(read.range.size());
  // `file` was opened first, so if it is replaced meanwhile, the check before the commit finds this hash wrong.
  return rows.drifted() ? 0 : source::hash_range(file, read.range);
}

int64_t count_lines_before(const FileRead& read, const io::InputFile& file) {
  if (read.kind == decode::FileKind::kAvro) return 0;  // its decoder counts from the file's start
  return source::measure_text(file, read.range.begin, read.form).line_ends;
}

}  // namespace tarn::ingest
