#include "catalog/rest_catalog.h"

#include <algorithm>
#include <format>
#include <utility>

#include "catalog/deciding_catalog.h"
#include "catalog/rest_session.h"
#include "iceberg/update_json.h"
#include "io/s3_settings.h"

namespace tarn::catalog {
namespace {

constexpr int kMissing = 404;
constexpr int kContested = 409;

std::string tables_path(const std::string& space) {
  return std::format("namespaces/{}/tables", io::percent_encoded(space));
}
std::string table_path(const TableName& name) { return tables_path(name.space) + "/" + io::percent_encoded(name.name); }

io::S3Grant grant_in(iceberg::Properties config) {
  return {.access_key = config["s3.access-key-id"],
          .secret_key = config["s3.secret-access-key"],
          .session_token = config["s3.session-token"],
          .region = config[config.contains("client.region") ? "client.region" : "s3.region"],
          .endpoint = config["s3.endpoint"],
          .path_style = config["s3.path-style-access"] == "true"};
}

/// Whether the table has a snapshot that the commit adds or, if it adds none, is the one that it creates.
bool shows_commit(const iceberg::TableMetadata& metadata, const TableCommit& commit) {
  bool is_its_table = false;
  for (const iceberg::TableUpdate& update : commit.updates) {
    if (const auto* naming = std::get_if<iceberg::AssignUuid>(&update)) is_its_table = naming->uuid == metadata.uuid;
    if (const auto* adding = std::get_if<iceberg::AddSnapshot>(&update))
      return metadata.snapshot(adding->snapshot.id) != nullptr;
  }
  return is_its_table;
}

/// A gateway's 404 says nothing of the table.
bool is_missing_table(const RestAnswer& answer) {
  const iceberg::Json::json_pointer type("/error/type");
  return answer.status == kMissing && answer.body.is_object() && answer.body.contains(type);
}

/// One table at a time, and no views.
class RestTables final : public Catalog {
 public:
  RestTables(RestSettings settings, io::Storage& storage, Clock& clock)
      : chooses_locations_(settings.chooses_locations), session_(std::move(settings), clock), storage_(storage) {}

  /// Those at the top.
  std::vector<std::string> list_namespaces() override {
    std::vector<std::string> spaces;
    for (const iceberg::Json& found : listed("namespaces", "namespaces")) {
      const auto& levels = iceberg::json_array(found, "namespace");
      if (levels.size() == 1) spaces.push_back(iceberg::json_as<std::string>(levels.front(), "namespace"));
    }
    std::ranges::sort(spaces);
    return spaces;
  }

  std::vector<TableName> list_tables() override {
    std::vector<TableName> names;
    for (const std::string& space : list_namespaces()) {
      for (const iceberg::Json& found : listed(tables_path(space), "identifiers")) {
        names.push_back({space, iceberg::required_member<std::string>(found, "name")});
      }
    }
    std::ranges::sort(names);
    return names;
  }

  std::optional<Table> load(const TableName& name) override {
    const RestAnswer answer = session_.get(table_path(name));
    if (is_missing_table(answer)) return std::nullopt;
    return with_context(name.full(), [&] { return table_in(name, answer.result()); });
  }

  /// A staged creation, whose columns the commit replaces.
  Placement place_table(const TableName& name, std::string location) override {
    make_namespace(name.space);
    iceberg::Json request = {{"name", name.name}, {"stage-create", true}};
    request["schema"] = iceberg::parse_json(
        R"({"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]})");
    if (!chooses_locations_) request["location"] = location;
    const RestAnswer answer = session_.send("POST", tables_path(name.space), request);
    if (answer.status == kContested) throw Error(ErrorKind::kConflict, answer.failure, "run again");
    const Table staged = with_context(name.full(), [&] { return table_in(name, answer.result()); });
    return {staged.metadata->location, staged.metadata->uuid};
  }

  CommitResult commit(std::span<const TableCommit> commits) override {
    if (commits.empty()) return {.outcome = CommitOutcome::kLanded};
    ensure(commits.size() == 1, "a REST catalog is given one table at a time");
    const TableCommit& commit = commits.front();
    const std::optional<Table> base = load(commit.name);
    if (auto reason = conflict_with(base, commit)) return {CommitOutcome::kRefused, std::move(*reason)};
    if (!base) make_namespace(commit.name.space);
    storage_.sync();
    const RestAnswer answer = session_.send("POST", table_path(commit.name),
                                            {{"requirements", iceberg::requirements_to_json(commit.requirements)},
                                             {"updates", iceberg::updates_to_json(commit.updates)}});
    CommitResult result{CommitOutcome::kUnknown, answer.failure};
    try {
      if (answer.is_success())
        return {.outcome = CommitOutcome::kLanded, .tables = {table_in(commit.name, answer.body)}};
      if (answer.status / 100 != 4) return result;
      // A proxy may have sent it twice, and some servers answer a lost race with another status.
      const std::optional<Table> now = load(commit.name);
      if (now && shows_commit(*now->metadata, commit)) return {.outcome = CommitOutcome::kLanded, .tables = {*now}};
      if (answer.status == kContested || answer.status == 429 || conflict_with(now, commit))
        result.outcome = CommitOutcome::kRefused;
    } catch (const std::exception&) {
      return {CommitOutcome::kUnknown, current_error().what()};
    }
    if (result.outcome != CommitOutcome::kRefused) with_context(commit.name.full(), [&] { answer.result(); });
    return result;
  }

  CommitResult repoint(std::span<const PointerSwap> swaps) override {
    const PointerSwap& swap = swaps.front();
    ensure(swaps.size() == 1 && !(swap.from && swap.to), "a REST catalog registers or drops one table at a time");
    const std::optional<Table> now = load(swap.name);
    if (now.transform([](const Table& table) { return table.metadata_location; }) != swap.from) {
      return {CommitOutcome::kRefused, swap.name.full() + ": another writer committed first"};
    }
    storage_.sync();
    if (swap.to) make_namespace(swap.name.space);
    const RestAnswer answer =
        swap.to ? session_.send("POST", std::format("namespaces/{}/register", io::percent_encoded(swap.name.space)),
                                {{"name", swap.name.name}, {"metadata-location", *swap.to}})
                : session_.send("DELETE", table_path(swap.name) + "?purgeRequested=false");
    if (answer.status / 100 == 4 && answer.status != kContested) answer.result();
    return {answer.is_success() ? CommitOutcome::kLanded : CommitOutcome::kUnknown, answer.failure};
  }

  void check_not_left_behind(const Table& /*table*/) override {}
  // The catalog around it answers these.
  std::vector<TableName> list_views() override { broken_invariant("no view is asked for"); }
  std::optional<View> load_view(const TableName& /*name*/) override { broken_invariant("no view is asked for"); }
  CommitResult commit_view(const ViewCommit& /*commit*/) override { broken_invariant("no view is asked for"); }
  std::vector<Pointer> pointers() override { broken_invariant("no list of pointers is asked for"); }

 private:
  /// A namespace that this client may not see has nothing.
  iceberg::Json::array_t listed(const std::string& path, std::string_view key) {
    iceberg::Json::array_t items;
    for (std::string token;;) {
      const RestAnswer page = session_.get(token.empty() ? path : path + "?pageToken=" + io::percent_encoded(token));
      if (path != "namespaces" && (page.status == kMissing || page.status == 403)) return items;
      items.append_range(iceberg::optional_array(page.result(), key));
      token = iceberg::optional_member<std::string>(page.body, "next-page-token").value_or("");
      if (token.empty()) return items;
    }
  }

  void make_namespace(const std::string& space) {
    const std::string path = "namespaces/" + io::percent_encoded(space);
    if (session_.get(path).status != kMissing) return;
    const RestAnswer answer = session_.send("POST", "namespaces", {{"namespace", iceberg::Json::array({space})}});
    if (!answer.is_success() && !session_.get(path).is_success()) answer.result();
  }

  Table table_in(const TableName& name, const iceberg::Json& result) {
    const Table table{name, iceberg::optional_member<std::string>(result, "metadata-location").value_or(""),
                      std::make_shared<const iceberg::TableMetadata>(
                          iceberg::parse_table_metadata(iceberg::dump_json(iceberg::member(result, "metadata"))))};
    const iceberg::Properties shared = iceberg::optional_properties(result, "config");
    if (shared.contains("s3.access-key-id")) storage_.grant(table.metadata->location, grant_in(shared));
    for (const iceberg::Json& credential : iceberg::optional_array(result, "storage-credentials")) {
      iceberg::Properties config = iceberg::optional_properties(credential, "config");
      config.insert(shared.begin(), shared.end());
      // A prefix may be just "s3", and the credentials still for this table alone.
      const auto prefix = iceberg::required_member<std::string>(credential, "prefix");
      if (config.contains("s3.access-key-id")) {
        storage_.grant(table.metadata->location.starts_with(prefix) ? table.metadata->location : prefix,
                       grant_in(config));
      }
    }
    return table;
  }

  const bool chooses_locations_;
  RestSession session_;
  io::Storage& storage_;
};

}  // namespace

std::unique_ptr<Catalog> open_rest_catalog(RestSettings settings, io::Storage& storage, Clock& clock, IdSource& ids) {
  return with_deciding_commits(std::make_unique<RestTables>(std::move(settings), storage, clock), storage, clock, ids);
}

}  // namespace tarn::catalog
