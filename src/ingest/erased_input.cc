#include "ingest/erased_input.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <vector>

#include "base/calendar.h"
#include "base/decimal.h"
#include "base/text.h"
#include "govern/cell_tokens.h"
#include "project/pii_rules.h"

namespace tarn::ingest {

table::Batch ErasedInput::without_subjects(const table::Batch& changes) const {
  const std::vector<bool> found = subjects_.find(*changes, contract_.shape.fields, govern::Subjects::Form::kClear);
  if (!std::ranges::contains(found, true)) return changes;
  std::vector<uint32_t> others;
  for (uint32_t row = 0; row < found.size(); ++row) {
    if (!found[row]) others.push_back(row);
  }
  return table::take_rows(changes, others);
}

bool ErasedInput::is_theirs(decode::FileKind kind, const decode::Rejection& rejection) const {
  const std::vector<LooseRow> rows = read_loosely(contract_.config->source, kind, rejection);
  bool is_in_doubt = subjects_.groups().empty();
  for (const govern::Subjects::Group& group : subjects_.groups()) {
    bool is_anothers = false;
    for (const LooseRow& row : rows) {
      std::vector<std::optional<govern::Token>> cells;
      for (const govern::ColumnNames& names : group.names) cells.push_back(cell(row, names));
      if (group.criterion.hashes.contains(subjects_.hash_of(cells))) return true;
      const auto nulls = std::ranges::count(cells, std::optional<govern::Token>());
      const bool is_complete =
          group.criterion.kind == govern::Criterion::Kind::kRow ? nulls < std::ssize(cells) : nulls == 0;
      is_anothers = is_anothers || (row.is_sure && is_complete);
    }
    is_in_doubt = is_in_doubt || !is_anothers;
  }
  return subjects_.has_value(subjects_.key().token_of(rejection.payload)) ||
         (is_in_doubt && mentions_them(rejection.payload));
}

bool ErasedInput::mentions_them(std::string_view text) const {
  constexpr size_t kTellingBytes = 6;
  return std::ranges::any_of(pieces_of(text), [&](std::string_view piece) {
    return piece.size() >= kTellingBytes &&
           subjects_.has_value(govern::cell_token(subjects_.key(), piece, iceberg::TypeKind::kString, false));
  });
}

const iceberg::Type& ErasedInput::type_of(const govern::ColumnNames& names) const {
  static const iceberg::Type unknown;
  const iceberg::Field* field = govern::find_path(contract_.shape.fields, names.front());
  return field != nullptr ? field->type : unknown;
}

std::optional<std::string> ErasedInput::stored_text(const LooseRow& row, const govern::ColumnNames& names) const {
  const iceberg::Type& type = type_of(names);
  for (const std::string& name : names) {
    const auto written = row.cells.find(lower_case(name));
    if (written == row.cells.end()) continue;
    auto text = govern::canonical_text(written->second, type);
    if (type.kind == iceberg::TypeKind::kDate && contract_.config->source.has_connect_messages()) {
      const auto days = parse_decimal(written->second, 0);
      if (days && fits_precision(*days, 6)) text = format_date(static_cast<int32_t>(*days));
    }
    if (!text || project::pii_of(contract_.config->pii, names.front()) == project::Pii::kNone) return text;
    return std::string(govern::bytes_of(govern::format_token(subjects_.key().token_of(*text))));
  }
  return std::nullopt;
}

std::optional<govern::Token> ErasedInput::cell(const LooseRow& row, const govern::ColumnNames& names) const {
  return stored_text(row, names).transform([&](const std::string& text) {
    return govern::cell_token(subjects_.key(), text, type_of(names).kind, false);
  });
}

}  // namespace tarn::ingest
