#include "cli/serve_command.h"

#include <csignal>
#include <cstdlib>
#include <format>
#include <mutex>
#include <nlohmann/json.hpp>
#include <print>
#include <set>

#include "base/text.h"
#include "cli/terminal.h"
#include "project/problems.h"
#include "server/http_server.h"
#include "server/service.h"

namespace tarn::cli {
namespace {

constexpr timespec kWatchInterval{.tv_nsec = 500'000'000};
/// Within the 30 s that Kubernetes and ECS allow. What is cut short is as safe as after a crash.
constexpr std::chrono::seconds kPatienceAtExit{20};

void log_line(const std::string& line) {
  // A log that cannot be written stops nothing.
  std::fputs(std::format("{} {}\n", utc_for_people(SystemClock().now_micros()), printable(line)).c_str(), stderr);
}

/// Differs once a file that describes the project has changed.
std::set<std::string> project_file_versions(const std::filesystem::path& root) {
  io::LocalStorage disk;
  std::set<std::string> versions;
  const auto add = [&](const io::FileInfo& file) { versions.insert(file.location + '\n' + file.version); };
  try {
    if (const auto file = disk.stat(root / project::kProjectFile)) add(*file);
    for (const char* folder : {"tables", "models", "checks", "contracts"})
      std::ranges::for_each(disk.list(root / folder), add);
  } catch (const Error& error) {
    versions.insert(error.what());
  }
  return versions;
}

struct RunningProject {
  explicit RunningProject(const GlobalOptions& global)
      : workspace(global), service(workspace.project(), workspace.lake(), workspace.http(), log_line) {}

  Workspace workspace;
  server::Service service;
};

/// Keeps the latest sound version of the project running. An earlier one finishes its round beside it.
class Supervisor {
 public:
  explicit Supervisor(const GlobalOptions& global) : global_(global) {}

  /// Files are taken once they have stayed the same for one interval.
  void watch(bool is_forced) {
    std::erase_if(retired_, [](const auto& old) { return old->service.has_stopped(); });
    auto versions = project_file_versions(global_.directory);
    const bool is_steady = !loaded_ || versions == seen_;
    seen_ = std::move(versions);
    if (is_forced) loaded_.reset();
    if (is_forced || (is_steady && seen_ != loaded_)) load();
  }

  /// Whether all lanes ended in time.
  bool stop() {
    replace(nullptr);
    const auto deadline = std::chrono::steady_clock::now() + kPatienceAtExit;
    while (!std::ranges::all_of(retired_, [](const auto& old) { return old->service.has_stopped(); })) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      SystemClock().sleep(std::chrono::milliseconds(10));
    }
    return true;
  }

  /// A sick table is no reason to restart the process, so that is not an error status.
  server::Page health() const {
    const auto running = current();
    std::set<std::string> sick = running ? running->service.state().sick : std::set<std::string>();
    if (has_bad_files_) sick.insert("project");
    const nlohmann::ordered_json body = {{"status", !running       ? "unavailable"
                                                    : sick.empty() ? "ok"
                                                                   : "degraded"},
                                         {"sick", sick}};
    return {running ? 200 : 503, "application/json", body.dump() + '\n'};
  }

  server::Page metrics() const {
    const auto running = current();
    return {running ? 200 : 503, "text/plain; version=0.0.4; charset=utf-8", running ? running->service.metrics() : ""};
  }

 private:
  std::shared_ptr<RunningProject> current() const {
    const std::scoped_lock lock(mutex_);
    return current_;
  }

  void replace(std::shared_ptr<RunningProject> next) {
    const std::scoped_lock lock(mutex_);
    if (current_) retired_.emplace_back(current_)->service.request_stop();
    current_ = std::move(next);
  }

  void load() {
    try {
      const bool is_first = !current();
      replace(std::make_shared<RunningProject>(global_));
      log_line(is_first ? "the project is running" : "the project has been loaded again");
      last_failure_.clear();
      loaded_ = seen_;
    } catch (const Error& error) {
      const bool may_pass = error.kind() == ErrorKind::kIo;
      if (!may_pass && !current()) throw;
      if (!may_pass) loaded_ = seen_;
      if (std::exchange(last_failure_, error.what()) != error.what()) {
        log_line(std::format("error: {}{}{}{}", current() ? "the project goes on as it was: " : "", error.what(),
                             error.hint().empty() ? "" : "; ", error.hint()));
      }
    }
    has_bad_files_ = !last_failure_.empty();
  }

  const GlobalOptions& global_;
  mutable std::mutex mutex_;
  std::shared_ptr<RunningProject> current_;
  std::vector<std::shared_ptr<RunningProject>> retired_;
  std::set<std::string> seen_;
  std::optional<std::set<std::string>> loaded_;
  std::string last_failure_;
  std::atomic<bool> has_bad_files_ = false;
};

project::ListenAddress address_to_listen_on(const GlobalOptions& global, const std::optional<std::string>& listen) {
  const project::Project project = project::load_project(global.directory, global.environment);
  if (!listen) return project.server.listen;
  if (const auto address = project::parse_listen_address(*listen)) return *address;
  throw Error(ErrorKind::kUsage, std::format("--listen is {}, not HOST:PORT", quote_for_message(*listen)),
              "write it as in 127.0.0.1:8181");
}

}  // namespace

int serve_command(const GlobalOptions& global, const std::optional<std::string>& listen) {
  // Before any thread starts, so that they come to this one.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  Supervisor supervisor(global);
  const server::HttpServer http(
      address_to_listen_on(global, listen),
      {{"/healthz", [&] { return supervisor.health(); }}, {"/metrics", [&] { return supervisor.metrics(); }}});
  std::println("Listening on {}", http.url());
  std::fflush(stdout);
  for (int received = 0; received != SIGTERM && received != SIGINT;
       received = sigtimedwait(&signals, nullptr, &kWatchInterval)) {
    supervisor.watch(/*is_forced=*/received == SIGHUP);
  }
  log_line("stopping");
  if (supervisor.stop()) return kExitDone;
  log_line("some work is left for the next start");
  std::_Exit(kExitDone);
}

}  // namespace tarn::cli
