#include "cli/serve_command.h"

#include <csignal>
#include <cstdlib>
#include <format>
#include <mutex>
#include <nlohmann/json.hpp>
#include <print>
#include <ranges>
#include <set>
#include <thread>

#include "base/text.h"
#include "cli/terminal.h"
#include "model/model_graph.h"
#include "project/policy_file.h"
#include "project/problems.h"
#include "server/postgres_server.h"
#include "server/routes.h"
#include "server/session_routes.h"
#include "server/static_files.h"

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
    for (const char* name : {project::kProjectFile, project::kPolicyFile}) {
      if (const auto file = disk.stat(root / name)) add(*file);
    }
    for (const char* folder : {"tables", "models", "checks", "contracts"})
      std::ranges::for_each(disk.list(root / folder), add);
  } catch (const Error& error) {
    versions.insert(error.what());
  }
  return versions;
}

struct RunningProject {
  RunningProject(std::unique_ptr<Workspace> opened, access::AuditTrail& audit, bool is_local)
      : workspace(std::move(opened)),
        service(is_local ? api::with_local_role(workspace->project()) : workspace->project(), workspace->lake(),
                workspace->http(), audit, log_line) {}

  std::unique_ptr<Workspace> workspace;
  server::Service service;
};

/// Keeps the latest sound version of the project running. An earlier one finishes its round beside it.
class Supervisor {
 public:
  Supervisor(const GlobalOptions& global, bool is_local) : global_(global), is_local_(is_local) {}

  /// Whether only this machine reaches it, so that its user may sign in by a link.
  bool is_local() const { return is_local_; }

  /// Files are taken once they have stayed the same for one interval.
  void watch(bool is_forced) {
    std::erase_if(retired_, [](const auto& old) { return old->service.has_stopped(); });
    auto versions = project_file_versions(global_.directory);
    const bool is_steady = !loaded_ || versions == seen_;
    seen_ = std::move(versions);
    if (is_forced) loaded_.reset();
    if (is_forced || (is_steady && seen_ != loaded_)) load();
  }

  void stop() {
    replace(nullptr);
    retired_.clear();
  }

  /// A sick table is no reason to restart the process, so that is not an error status.
  server::Reply health(bool names_the_sick) const {
    const auto running = current();
    std::set<std::string> sick = running ? running->service.state().sick : std::set<std::string>();
    if (has_bad_files_) sick.insert("project");
    nlohmann::ordered_json body = {{"status", !running ? "unavailable" : sick.empty() ? "ok" : "degraded"}};
    if (names_the_sick) body["sick"] = sick;
    return {running ? 200 : 503, "application/json", body.dump() + '\n'};
  }

  std::shared_ptr<server::Service> service() const {
    const auto running = current();
    if (!running) throw Error(ErrorKind::kIo, "the project is not running yet", "the server's log says why");
    return {running, &running->service};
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
      auto workspace = std::make_unique<Workspace>(global_);
      model::order_models(workspace->project(), workspace->lake().catalog);
      replace(std::make_shared<RunningProject>(std::move(workspace), audit_, is_local_));
      log_line(is_first ? "the project is running" : "the project has been loaded again");
      last_failure_.clear();
      loaded_ = seen_;
    } catch (const Error& error) {
      const bool may_pass = error.kind() == ErrorKind::kIo;
      if (!may_pass && !current()) throw;
      if (!may_pass && load_policy_alone()) loaded_ = seen_;
      if (std::exchange(last_failure_, error.what()) != error.what()) {
        log_line(std::format("error: {}{}{}{}", current() ? "the project goes on as it was: " : "", error.what(),
                             error.hint().empty() ? "" : "; ", error.hint()));
      }
    }
    has_bad_files_ = !last_failure_.empty();
  }

  /// So that a broken model cannot keep a grant alive. False if it should be tried again.
  bool load_policy_alone() {
    const auto is_policy = [&](const std::string& version) {
      return version.contains(std::format("/{}\n", project::kPolicyFile));
    };
    if (loaded_ && std::ranges::equal(*loaded_ | std::views::filter(is_policy), seen_ | std::views::filter(is_policy)))
      return true;
    try {
      project::Project kept = current()->workspace->project();
      kept.policy = project::load_policy(kept.root);
      replace(std::make_shared<RunningProject>(std::make_unique<Workspace>(std::move(kept)), audit_, is_local_));
      log_line("the policy alone has been loaded again");
      return true;
    } catch (const Error& error) {
      return error.kind() != ErrorKind::kIo;
    }
  }

  const GlobalOptions& global_;
  const bool is_local_;
  access::AuditTrail audit_;  // any version writes what an earlier one has left
  mutable std::mutex mutex_;
  std::shared_ptr<RunningProject> current_;
  std::vector<std::shared_ptr<RunningProject>> retired_;
  std::set<std::string> seen_;
  std::optional<std::set<std::string>> loaded_;
  std::string last_failure_;
  std::atomic<bool> has_bad_files_ = false;
};

project::ServerSettings settings_to_serve_with(const GlobalOptions& global, const ServeOptions& options) {
  project::ServerSettings settings = project::load_project(global.directory, global.environment).server;
  const auto read = [](std::string_view option, const std::string& text) {
    if (const auto address = project::parse_listen_address(text)) return *address;
    throw Error(ErrorKind::kUsage, std::format("{} is {}, not HOST:PORT", option, quote_for_message(text)),
                "write it as in 127.0.0.1:8181");
  };
  if (options.listen) settings.listen = read("--listen", *options.listen);
  if (options.postgres_listen) settings.postgres_listen = read("--postgres-listen", *options.postgres_listen);
  for (const project::ListenAddress& address : {settings.listen, settings.postgres_listen.value_or(settings.listen)}) {
    if (io::is_loopback(address.host) || settings.tls || options.allows_plaintext) continue;
    throw Error(
        ErrorKind::kUsage,
        std::format("{} is beyond loopback, where credentials and rows would travel in the clear", address.host),
        "set `server.tls` in tarn.yml, or give --allow-plaintext behind a proxy that has TLS");
  }
  return settings;
}

server::Reply answer(const Supervisor& supervisor, server::Sessions& sessions, bool has_public_metrics,
                     const server::Request& request) {
  const std::string root = request.path.empty() ? "" : request.path.front();
  if (root == "v1") return server::answer_rest(*supervisor.service(), request);
  const std::string path = join(request.path, "/");
  if (path == "mcp") return server::answer_mcp(*supervisor.service(), request);
  if (path == ".well-known/oauth-protected-resource/mcp")
    return server::answer_resource_metadata(*supervisor.service(), request);
  // A page under a rebound name has no token, and under TLS it fails at the certificate.
  const bool goes_by_token = root == "api" && !request.header("Authorization").empty();
  const bool is_probe = root == "healthz" || root == "metrics";
  if (supervisor.is_local() && !request.has_tls && !server::has_loopback_host(request)) {
    if (!goes_by_token && !is_probe) server::require_loopback_host(request);
    has_public_metrics = false;  // a proxy's probes are answered as on a public address
  }
  if (root == "api") return server::answer_api(supervisor.service(), sessions, request);
  if ((request.method != "GET" && request.method != "HEAD") || (is_probe && request.path.size() > 1))
    throw Error(ErrorKind::kNotFound, "there is no such route", "there are /, /v1, /api, /mcp, /healthz and /metrics");
  if (!is_probe) return server::answer_static_file(request);
  if (root == "healthz") return supervisor.health(/*names_the_sick=*/has_public_metrics);
  const auto service = supervisor.service();
  if (!has_public_metrics) server::require_metrics_access(*service, request);
  return {200, "text/plain; version=0.0.4; charset=utf-8", service->metrics()};
}

/// Until a signal asks it to stop. Queries that are running then are cancelled.
void listen_and_watch(Supervisor& supervisor, const project::ServerSettings& settings, const sigset_t& signals) {
  const bool has_public_metrics = settings.has_public_metrics.value_or(io::is_loopback(settings.listen.host));
  server::Sessions sessions;
  const server::HttpServer http(settings, [&](const server::Request& request) {
    return answer(supervisor, sessions, has_public_metrics, request);
  });
  std::optional<server::PostgresServer> postgres;
  if (settings.postgres_listen)
    postgres.emplace(*settings.postgres_listen, settings, [&] { return supervisor.service(); });
  supervisor.watch(/*is_forced=*/false);
  std::println("Listening on {}", http.url());
  if (postgres) std::println("Listening on postgresql://{}", postgres->address());
  std::fflush(stdout);
  if (supervisor.is_local()) {
    sessions.offer_links([url = http.url()](const std::string& code) {
      // Whoever read the addresses may have closed the pipe.
      std::fputs(
          std::format("The console, by a link that works once: {}/api/session/link?code={}\n", url, code).c_str(),
          stdout);
      std::fflush(stdout);
    });
  }
  for (int received = 0; received != SIGTERM && received != SIGINT;
       received = sigtimedwait(&signals, nullptr, &kWatchInterval)) {
    supervisor.watch(/*is_forced=*/received == SIGHUP);
  }
  log_line("stopping");
  std::thread([] {
    std::this_thread::sleep_for(kPatienceAtExit);
    log_line("some work is left for the next start");
    std::_Exit(kExitDone);
  }).detach();
}

}  // namespace

int serve_command(const GlobalOptions& global, const ServeOptions& options) {
  std::signal(SIGPIPE, SIG_IGN);
  // Before any thread starts, so that they come to this one.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const project::ServerSettings settings = settings_to_serve_with(global, options);
  Supervisor supervisor(global, /*is_local=*/io::is_loopback(settings.listen.host) && !options.allows_plaintext);
  listen_and_watch(supervisor, settings, signals);
  supervisor.stop();
  return kExitDone;
}

}  // namespace tarn::cli
