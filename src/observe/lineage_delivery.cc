#include "observe/lineage_delivery.h"

#include <fcntl.h>

#include <chrono>
#include <format>

#include "base/error.h"
#include "base/text.h"
#include "io/descriptor.h"

namespace tarn::observe {
namespace {

constexpr std::chrono::milliseconds kEventTimeout = std::chrono::seconds(2);
// What a slow server may cost a run in all.
constexpr std::chrono::microseconds kPostingTime = std::chrono::seconds(5);
constexpr std::chrono::microseconds kPostingTimePerEvent = std::chrono::milliseconds(100);

void append_events(std::span<const std::string> events, const std::filesystem::path& path) {
  std::error_code ignored;  // opening the file reports it
  std::filesystem::create_directories(path.parent_path(), ignored);
  io::Descriptor file(path, O_WRONLY | O_CREAT);
  file.lock();
  file.write_at(file.size_bytes(), join(events, "\n") + "\n");
  file.close();
}

/// Whether the server refuses just this event, and may take the next.
bool is_about_one_event(int status) { return status == 400 || status == 413 || status == 422; }

void post_events(std::span<const std::string> events, const project::LineageSinks& sinks, io::Http& http,
                 Clock& clock) {
  io::HttpRequest request{
      .url = *sinks.url, .headers = {{"Content-Type", "application/json"}}, .timeout = kEventTimeout};
  if (!sinks.api_key.empty()) request.headers.emplace_back("Authorization", "Bearer " + sinks.api_key);
  const int64_t deadline = clock.now_micros() + (kPostingTime + kPostingTimePerEvent * std::ssize(events)).count();
  size_t delivered = 0;
  std::string reason;
  try {
    for (const std::string& event : events) {
      if (clock.now_micros() > deadline) throw Error(ErrorKind::kIo, "it is too slow");
      const int status = http.post(request, event).status;
      if (status / 100 == 2) {
        ++delivered;
        continue;
      }
      reason = std::format("HTTP status {}", status);
      if (!is_about_one_event(status)) break;
    }
  } catch (const Error& error) {
    reason = error.what();
  }
  if (delivered == events.size()) return;
  throw Error(ErrorKind::kIo, std::format("the server at `lineage.url` did not take {} of {} events: {}",
                                          events.size() - delivered, events.size(), reason));
}

}  // namespace

std::vector<std::string> deliver_lineage(std::span<const std::string> events, const project::LineageSinks& sinks,
                                         io::Http& http, Clock& clock) {
  std::vector<std::string> warnings;
  const auto attempt = [&](const auto& deliver) {
    try {
      deliver();
    } catch (const Error& error) {
      warnings.push_back(std::format("OpenLineage: {}", error.what()));
    }
  };
  if (sinks.file) attempt([&] { append_events(events, *sinks.file); });
  if (sinks.url) attempt([&] { post_events(events, sinks, http, clock); });
  return warnings;
}

}  // namespace tarn::observe
