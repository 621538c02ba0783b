#include "cli/demo_history.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <format>

#include "catalog/sqlite_catalog.h"
#include "cli/demo_shop.h"
#include "io/descriptor.h"
#include "io/routed_storage.h"
#include "pipeline/run.h"

namespace tarn::cli {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

/// When one of the shop's last days lands, and how long it then waits for its run.
struct DemoDay {
  hours ago;
  minutes wait;
};

/// The first brings all earlier days with it. One run comes late enough to breach the SLO of `orders`.
constexpr auto kDemoDays = std::to_array<DemoDay>({{hours(160), minutes(42)},
                                                   {hours(136), minutes(18)},
                                                   {hours(112), minutes(25)},
                                                   {hours(88), minutes(420)},
                                                   {hours(64), minutes(31)},
                                                   {hours(40), minutes(12)},
                                                   {hours(16), minutes(22)}});

/// It runs on, so that steps take the time that they really take.
class SetBackClock final : public Clock {
 public:
  explicit SetBackClock(std::chrono::microseconds by) : by_(by) {}

  int64_t now_micros() override { return real_.now_micros() - by_.count(); }
  void sleep(std::chrono::milliseconds duration) override { real_.sleep(duration); }

 private:
  SystemClock real_;
  std::chrono::microseconds by_;
};

void run_demo_once(const std::filesystem::path& root, std::chrono::microseconds ago) {
  SetBackClock clock(ago);
  RandomIds ids;
  io::CurlHttp http;
  const project::Project project = project::load_project(root, std::nullopt);
  io::RoutedStorage storage(project.storage);
  const auto catalog = catalog::open_sqlite_catalog(project.catalog_file, project.name, storage, clock, ids);
  ThreadExecutor executor(pipeline::thread_count(project));
  observe::RunObserver silent;
  const observe::RunReport report =
      pipeline::run_pipeline(project, {storage, *catalog, clock, ids}, {}, executor, silent, http);
  for (const observe::StepReport& step : report.steps) {
    if (step.error) throw Error(step.error->kind(), std::format("{}: {}", step.table, step.error->what()));
  }
}

/// The carriers send their files first, and the orders come before the customers.
minutes head_start(const NewFile& file) {
  return minutes(file.path.contains("shipments") ? 120 : file.path.contains("orders") ? 50 : 0);
}

void date_back(const std::filesystem::path& file, minutes ago) {
  std::error_code error;
  std::filesystem::last_write_time(file, std::chrono::file_clock::now() - ago, error);
  if (error) throw io::file_error("set the time of", file, error.value());
}

}  // namespace

void replay_demo_history(const std::filesystem::path& root, std::span<const NewFile> input,
                         const std::function<void(const NewFile&)>& write) {
  // A file's name starts with its date.
  const auto name_of = [](const NewFile* file) { return std::filesystem::path(file->path).filename().string(); };
  std::vector<const NewFile*> waiting;
  for (const NewFile& file : input) waiting.push_back(&file);
  std::ranges::sort(waiting, std::greater(), name_of);

  std::optional<Error> failure;
  auto next_date = static_cast<int32_t>(kShopOpeningMicros / kMicrosPerDay + kShopDays - std::ssize(kDemoDays));
  for (const DemoDay& day : kDemoDays) {
    for (; !waiting.empty() && name_of(waiting.back()) < format_date(next_date); waiting.pop_back()) {
      write(*waiting.back());
      date_back(root / waiting.back()->path, day.ago + head_start(*waiting.back()));
    }
    ++next_date;
    try {
      if (!failure) run_demo_once(root, day.ago - day.wait);
    } catch (const Error& error) {
      failure = error;
    }
  }
  for (const NewFile* file : waiting) write(*file);
  if (failure) throw Error(*failure);
}

}  // namespace tarn::cli
