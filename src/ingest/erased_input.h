#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "decode/contract.h"
#include "govern/subjects.h"
#include "ingest/loose_rows.h"

namespace tarn::ingest {

/// Recognizes erased subjects in a table's input, accepted or not. Safe to share among threads.
class ErasedInput {
 public:
  /// The arguments must outlive it.
  ErasedInput(const govern::Subjects& subjects, const decode::Contract& contract)
      : subjects_(subjects), contract_(contract) {}

  /// A decoder's batch without their rows.
  table::Batch without_subjects(const table::Batch& changes) const;

  /// Whether a rejected row is theirs: by its key, or where none can be read, by their values in its text.
  bool is_theirs(decode::FileKind kind, const decode::Rejection& rejection) const;

  /// Whether a piece of the text is one of their values, and long enough not to be there by chance.
  bool mentions_them(std::string_view text) const;

  /// The canonical text of a row's cell, or its token if that is what bronze would hold. Nothing if it is null, or no
  /// value of the column.
  std::optional<std::string> stored_text(const LooseRow& row, const govern::ColumnNames& names) const;
  std::optional<govern::Token> cell(const LooseRow& row, const govern::ColumnNames& names) const;

 private:
  const iceberg::Type& type_of(const govern::ColumnNames& names) const;

  const govern::Subjects& subjects_;
  const decode::Contract& contract_;
};

}  // namespace tarn::ingest
