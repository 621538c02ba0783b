#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "decode/csv_context.h"
#include "decode/csv_names.h"
#include "decode/flat_rows.h"

namespace tarn::decode {

/// Reads the rows of one CSV file, with its numbers, dates and nulls put into their plain spelling.
/// A column of text keeps its cells as they stand.
class CsvCells {
 public:
  /// What is asked of the whole file, and only once a cell needs it.
  struct File {
    std::function<CellSurvey()> survey;
    std::function<int64_t()> count_lines_before;
  };

  /// Without a `file`, the context must have its survey.
  CsvCells(RowBuilder& rows, const KnownNames& known, CsvContext context, const File* file = nullptr);

  /// False if the row is at fault: reject it. Throws kInvalidData for an ambiguous cell that is not a stray one.
  bool read(const sql::CsvRow& row, const Position& arrival);

  const CsvContext& context() const { return context_; }
  /// Gives RowBuilder::set_context() what reading a row of this file again takes.
  void set_context() { rows_.set_context(to_json(context_)); }

 private:
  enum class Outcome { kUnchanged, kRespelled, kAmbiguous };

  /// A cell of the row being read.
  struct Cell {
    size_t index;  // in the file
    const Column& column;
    std::string_view text;
    int64_t line;
  };

  /// Throws kInvalidData if the row is another header.
  bool repeats_header(const sql::CsvRow& row) const;
  bool is_total(const sql::CsvRow& row);
  /// False if it is ambiguous.
  bool respell(Cell& cell);
  bool may_need_respelling(std::string_view text, CellFamily family) const;
  Outcome choose_reading(Cell& cell, CellFamily family);
  const ColumnHabit& habit(const Cell& cell, CellFamily family);
  bool is_unsettled_point(Convention convention) const;
  bool fail_ambiguous(const Cell& cell, CellFamily family);

  RowBuilder& rows_;
  const project::SourceConfig& source_;
  CsvContext context_;
  const File* file_;
  RepeatedHeader header_;
  std::vector<size_t> named_;  // the indexes of the columns that have a name, which are FlatRows's
  std::vector<size_t> unnamed_;
  std::optional<FlatRows> flat_;
  std::vector<Scalar> cells_;
  std::vector<std::string> respelled_;  // by index
  CellReadings readings_;
};

}  // namespace tarn::decode
