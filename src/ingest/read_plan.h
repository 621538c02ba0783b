#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "decode/change_sink.h"
#include "decode/json_layout.h"
#include "observe/run_context.h"
#include "source/file_ledger.h"
#include "source/file_text.h"
#include "source/landing.h"

namespace tarn::ingest {

/// Bytes of a source file to decode.
struct FileRead {
  source::LandedFile file;
  decode::FileKind kind{};
  source::ByteRange range;
  int64_t number = 0;  // counts a table's reads from 1, in their order of arrival; the pieces of one share it
  source::TextForm form;
  decode::JsonLayout json_layout{};

  /// Whether any line's start is a place where decoding can begin.
  bool can_be_cut() const {
    return kind == decode::FileKind::kJson && json_layout == decode::JsonLayout::kLines && form.is_plain();
  }
};

struct UnreadableFile {
  std::string name;
  Error error;
};

struct ReadPlan {
  std::vector<FileRead> reads;
  std::vector<source::LedgerEntry> touched;  // files with a new version and nothing new to read
  std::vector<UnreadableFile> unreadable;
  std::vector<std::string> notes;

  /// Records why a file is not read: as a note if it is only unfinished, and otherwise among the unreadable.
  void leave_out(UnreadableFile file);
};

/// Finds what the source's `files` have that the ledger does not. `reads_so_far` is the last number that a read was
/// given.
ReadPlan plan_reads(const observe::RunContext& run, const project::TableConfig& config,
                    std::vector<source::LandedFile> files, const source::FileLedger& ledger, int64_t reads_so_far);

/// Shares the reads among tasks of about one size, in order. Files of JSON lines may be cut into pieces.
std::vector<std::vector<FileRead>> share_reads(io::Storage& storage, const std::vector<FileRead>& reads,
                                               int parallelism);

}  // namespace tarn::ingest
