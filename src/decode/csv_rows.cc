#include "decode/csv_rows.h"

#include <algorithm>

#include "base/text.h"
#include "decode/csv_cells.h"
#include "sql/csv_layout.h"

namespace tarn::decode {
namespace {

/// `.csv` is written with any delimiter. A compression's extension may follow.
std::string delimiter_by_extension(std::string_view file) {
  const std::string name = lower_case(file.substr(file.rfind('/') + 1)) + '.';
  if (name.contains(".tsv.") || name.contains(".tab.")) return "\t";
  return name.contains(".psv.") ? "|" : "";
}

sql::CsvOptions csv_options(const RowBuilder& rows, const KnownNames& known, bool is_first_read) {
  const project::SourceConfig& source = rows.config().source;
  sql::CsvOptions options{source.delimiter, source.skip_lines,
                          [&known](std::string_view name) { return known.contains(name); }, is_first_read,
                          delimiter_by_extension(rows.current_read().name)};
  if (may_lack_header(source) && !options.skip_lines) options.skip_lines = 0;
  if (source.format == project::SourceFormat::kDms && !options.delimiter) options.delimiter = ",";
  return options;
}

/// The first row at or after `begin_byte`, with the line at `begin_byte` as 1.
sql::CsvPlace start_of_read(io::ByteSource& text, int64_t begin_byte, int64_t first_row_byte, char line_end) {
  return {std::max(begin_byte, first_row_byte), 1 + text.count(line_end, begin_byte, first_row_byte)};
}

}  // namespace

void decode_csv(RowBuilder& rows, io::ByteSource& text, int64_t begin_byte) {
  const project::SourceConfig& source = rows.config().source;
  const KnownNames known(rows);
  const sql::CsvLayout layout = sql::find_csv_layout(text, csv_options(rows, known, begin_byte == 0));
  if (layout.rows.empty()) return;
  CsvColumns columns = name_csv_columns(rows, known, layout);
  for (size_t i = 0; i < layout.title_rows && begin_byte == 0; ++i) rows.tally("title line", "skipped");

  const size_t width = columns.names.size();
  const sql::CsvPlace first_row = columns.has_header ? layout.rows.front().next : layout.rows.front().place;
  const auto survey = [&] {
    sql::CsvRows from_start(text, first_row, layout.dialect, width);
    return survey_cells(from_start, width, source);
  };
  const CsvCells::File file{survey, [&] { return text.count(layout.dialect.line_end, 0, begin_byte); }};
  CsvCells cells(rows, known, {layout.dialect, std::move(columns.names)}, &file);
  cells.set_context();
  sql::CsvRows reader(text, start_of_read(text, begin_byte, first_row.byte, layout.dialect.line_end), layout.dialect,
                      width);
  for (const sql::CsvRow* row = reader.next(); row != nullptr && !rows.has_seen_enough(); row = reader.next()) {
    rows.count_bytes(row->text.size());
    if (cells.read(*row, rows.begin_record(row->place.line))) continue;
    if (row->is_cut) rows.set_context("");  // its start must never pass for the whole row
    rows.reject_row(row->place.line, row->text);
    if (row->is_cut) cells.set_context();
  }
}

CsvReplay::CsvReplay(RowBuilder& rows) : rows_(rows) {}
CsvReplay::~CsvReplay() = default;

bool CsvReplay::read(std::string_view payload, std::string_view context, int64_t offset) {
  const Position arrival = rows_.begin_record(offset);
  if (context != context_) {
    context_ = context;
    rows_.set_context(context_);
    auto file = parse_csv_context(context);
    cells_ = file ? std::make_unique<CsvCells>(rows_, KnownNames(rows_), std::move(*file)) : nullptr;
  }
  if (!cells_) return rows_.fail(nullptr, "too little of the row was kept to read it again");
  io::BytesInMemory text(payload);
  sql::CsvRows reader(text, {}, cells_->context().dialect, cells_->context().names.size());
  const sql::CsvRow* row = reader.next();
  if (row == nullptr || (row->error.empty() && row->text.size() != payload.size())) {
    return rows_.fail(nullptr, "it is not one row");
  }
  rows_.count_bytes(payload.size());
  return cells_->read(*row, arrival);
}

}  // namespace tarn::decode
