#include "ingest/read_plan.h"

#include <algorithm>
#include <format>

#include "base/text.h"
#include "ingest/file_plan.h"

namespace tarn::ingest {
namespace {

std::string waiting_note(std::string_view name, std::string_view reason) {
  return std::format("{}: {}, and waits for the next run", escape_invalid_utf8(name), reason);
}

void shorten_notes(std::vector<std::string>& notes) {
  constexpr size_t kShown = 20;
  if (notes.size() <= kShown) return;
  const size_t hidden = notes.size() - kShown;
  notes.resize(kShown);
  notes.push_back(std::format("and notes on {}", format_count(hidden, "more file")));
}

/// A task for each thread once there is enough for it, and up to four, so that the threads end together.
int64_t task_count(int64_t total_bytes, int parallelism) {
  constexpr int64_t kLeastTaskBytes = kMiB;
  constexpr int64_t kAmpleTaskBytes = 128 * kMiB;
  const int64_t rounds = std::clamp<int64_t>(total_bytes / (parallelism * kAmpleTaskBytes), 1, 4);
  return std::clamp<int64_t>(total_bytes / kLeastTaskBytes, 1, rounds * parallelism);
}

}  // namespace

void ReadPlan::leave_out(UnreadableFile file) {
  if (io::is_unfinished_input(file.error)) {
    notes.push_back(waiting_note(file.name, file.error.what()));
  } else {
    unreadable.push_back(std::move(file));
  }
}

ReadPlan plan_reads(const observe::RunContext& run, const project::TableConfig& config,
                    std::vector<source::LandedFile> files, const source::FileLedger& ledger, int64_t reads_so_far) {
  if (const auto& marker = config.source.marker) {
    std::erase_if(files, [&](const source::LandedFile& file) { return source::is_marker(file.name, *marker); });
  }
  const bool is_empty = files.empty();
  std::erase_if(files, [&](const source::LandedFile& file) { return ledger.has_taken_all(file.name, file.info); });
  const int64_t now_micros = run.lake.clock.now_micros();
  auto file_plans = run.executor.map(files, [&](const source::LandedFile& file) {
    try {
      return plan_file(run.lake.storage, config, ledger, file, now_micros);
    } catch (const Error& error) {
      return FilePlan{.error = error};
    }
  });

  ReadPlan plan;
  if (is_empty && reads_so_far == 0)
    plan.notes.push_back(std::format("no files in {} yet", config.source.path_for_messages));
  for (size_t i = 0; i < files.size(); ++i) {
    FilePlan& file = file_plans[i];
    if (file.read) plan.reads.emplace_back(std::move(*file.read)).number = ++reads_so_far;
    if (file.touch) plan.touched.push_back(std::move(*file.touch));
    if (file.error) plan.leave_out({files[i].name, std::move(*file.error)});
    if (file.note) plan.notes.push_back(std::format("{}: {}", files[i].name, *file.note));
  }
  shorten_notes(plan.notes);
  return plan;
}

std::vector<std::vector<FileRead>> share_reads(io::Storage& storage, const std::vector<FileRead>& reads,
                                               int parallelism) {
  int64_t total_bytes = 0;
  for (const FileRead& read : reads) total_bytes += read.range.size();
  const int64_t share = total_bytes / task_count(total_bytes, parallelism) + 1;

  std::vector<std::vector<FileRead>> tasks;
  int64_t room = 0;
  for (FileRead rest : reads) {
    while (rest.range.size() > 0) {
      if (room <= 0) {
        tasks.emplace_back();
        room = share;
      }
      FileRead& piece = tasks.back().emplace_back(rest);
      if (rest.can_be_cut() && rest.range.size() > room) {
        const auto file = storage.open(rest.file.info.location);
        piece.range.end = source::end_of_first_line(*file, {rest.range.begin + room, rest.range.end});
      }
      room -= piece.range.size();
      rest.range.begin = piece.range.end;
    }
  }
  return tasks;
}

}  // namespace tarn::ingest
