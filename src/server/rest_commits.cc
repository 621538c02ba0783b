#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <set>
#include <utility>

#include "iceberg/confinement.h"
#include "iceberg/new_table.h"
#include "iceberg/schema_json.h"
#include "iceberg/update_json.h"
#include "io/location.h"
#include "server/outside_locations.h"
#include "server/rest_call.h"

namespace tarn::server {
namespace {

/// Against writers in other processes.
constexpr int kCommitAttempts = 20;

template <typename Wanted, typename Items>
bool has_any(const Items& items) {
  return std::ranges::any_of(items, [](const auto& item) { return std::holds_alternative<Wanted>(item); });
}

/// Throws 409 for the first that fails.
void require_each(const iceberg::TableMetadata* base, std::span<const iceberg::TableRequirement> requirements) {
  constexpr auto kFailures = std::to_array<std::string_view>(  // in TableRequirement's order
      {"table already exists", "UUID does not match", "branch or tag has changed", "last assigned field id changed",
       "current schema changed", "last assigned partition id changed", "default partition spec changed",
       "default sort order changed", "refs have changed"});
  static_assert(kFailures.size() == std::variant_size_v<iceberg::TableRequirement>);
  for (const iceberg::TableRequirement& requirement : requirements) {
    with_context(std::format("Requirement failed: {}", kFailures.at(requirement.index())),
                 [&] { iceberg::check_requirements(base, {&requirement, 1}); });
  }
}

/// A replacement starts a new history, which Java lets overtake another. It gets a sequence number that is free.
void renumber_replacements(const iceberg::TableMetadata& base, std::span<iceberg::TableUpdate> updates) {
  for (iceberg::TableUpdate& update : updates) {
    auto* adding = std::get_if<iceberg::AddSnapshot>(&update);
    if (adding == nullptr || adding->snapshot.parent_id || base.format_version == 1) continue;
    adding->snapshot.sequence_number = std::max(adding->snapshot.sequence_number, base.last_sequence_number + 1);
  }
}

/// Throws unless the commit keeps to the table's folders and off tarn's properties, and has it mark the table so.
void confine(const RestCall& call, const project::Role& role, const iceberg::TableMetadata* before,
             catalog::TableCommit& commit) {
  iceberg::TableMetadata after = iceberg::apply_updates(before, "", {}, commit.updates, 0);
  const iceberg::Properties no_properties;
  const iceberg::Properties& properties_before = before != nullptr ? before->properties : no_properties;
  check_properties(properties_before, after.properties);
  if (before == nullptr || after.location != before->location)
    require_location(call, role, commit.name, after.location);

  std::set<std::string> others = before != nullptr ? folders_with_files(*before) : std::set<std::string>();
  others.erase(after.location);
  // Only if it differs, or this could undo what a move of the table has set meanwhile.
  const std::string mark = iceberg::dump_json(others);
  if (std::exchange(after.properties[std::string(iceberg::kConfinedProperty)], mark) != mark)
    commit.updates.emplace_back(iceberg::SetProperties{{{std::string(iceberg::kConfinedProperty), mark}}});
  require_paths_inside(call, commit.name, properties_before, after.properties, {&after.location, 1});
  if (const auto chosen = after.properties.find("write.metadata.path");
      chosen != after.properties.end() && !properties_before.contains(chosen->first) &&
      io::file_identity(chosen->second) != io::file_identity(after.location + "/metadata")) {
    throw Error(ErrorKind::kUsage, "`write.metadata.path` cannot be chosen", "metadata goes to the table's own folder");
  }
  const iceberg::Confinement confinement(after);
  for (const iceberg::TableUpdate& update : commit.updates) {
    const auto* adding = std::get_if<iceberg::AddSnapshot>(&update);
    if (adding == nullptr) continue;
    check_properties({}, adding->snapshot.summary);
    if (!adding->snapshot.manifest_list.empty()) confinement.check(adding->snapshot.manifest_list);
  }
}

/// Checks one table's part against the table as it is, and adds what confines it. Gives the role that may make it.
const project::Role& vet(const RestCall& call, catalog::TableCommit& commit) {
  const bool creates = has_any<iceberg::AssertCreate>(commit.requirements);
  const std::optional<catalog::Table> base =
      creates ? call.catalog().load(commit.name) : call.require_table(commit.name);
  const project::Role& role = base ? call.require_write({call.project(), call.catalog(), *base})
                                   : call.require_new(commit.name, catalog::PointerKind::kTable);
  const iceberg::TableMetadata* before = base ? base->metadata.get() : nullptr;
  require_each(before, commit.requirements);
  if (base) commit.requirements.emplace_back(iceberg::AssertTableUuid{before->uuid});

  if (base) renumber_replacements(*before, commit.updates);
  if (!base && !has_any<iceberg::AssignUuid>(commit.updates))
    commit.updates.emplace_back(iceberg::AssignUuid{call.keeper.lake.ids.uuid()});
  if (!base && !has_any<iceberg::SetLocation>(commit.updates))
    commit.updates.emplace_back(iceberg::SetLocation{new_location(call, commit.name)});
  confine(call, role, before, commit);
  return role;
}

/// All or none. A writer that lost only the race for the pointer is tried again, as long as its requirements hold.
std::vector<catalog::Table> commit_all(const RestCall& call, const std::vector<catalog::TableCommit>& asked) {
  std::set<catalog::TableName> names;
  bool claims = false;
  for (const catalog::TableCommit& commit : asked) {
    if (!names.insert(commit.name).second)
      throw Error(ErrorKind::kUsage, commit.name.full() + " is in the transaction twice");
    claims =
        claims || has_any<iceberg::AssertCreate>(commit.requirements) || has_any<iceberg::SetLocation>(commit.updates);
  }
  if (names.empty()) return {};
  const std::scoped_lock turn(claims ? call.state.claims : call.state.turn_at(*names.begin()));
  for (int attempt = 1;; ++attempt) {
    std::vector<catalog::TableCommit> commits = asked;
    std::vector<const project::Role*> roles;
    roles.reserve(commits.size());
    for (catalog::TableCommit& commit : commits) roles.push_back(&vet(call, commit));
    catalog::CommitResult result = call.catalog().commit(commits);
    if (result.outcome == catalog::CommitOutcome::kRefused && attempt < kCommitAttempts) continue;
    for (const auto& [commit, role] : std::views::zip(commits, roles)) {
      if (result.outcome != catalog::CommitOutcome::kRefused)
        call.record_write(*role, commit.name,
                          has_any<iceberg::AssertCreate>(commit.requirements) ? "create" : "commit");
    }
    require_landed(result);
    return std::move(result.tables);
  }
}

catalog::TableCommit commit_from(catalog::TableName name, const iceberg::Json& body) {
  return {std::move(name), iceberg::requirements_from_json(iceberg::optional_array(body, "requirements")),
          iceberg::updates_from_json(iceberg::member(body, "updates"))};
}

}  // namespace

Reply create_table(const RestCall& call) {
  const iceberg::Json body = call.body();
  const catalog::TableName name{call.name.space, iceberg::required_member<std::string>(body, "name")};
  call.require_new(name, catalog::PointerKind::kTable);
  catalog::TableCommit commit{name, {iceberg::AssertCreate{}}, iceberg::updates_for_new_table(body)};
  if (!iceberg::optional_member<bool>(body, "stage-create").value_or(false))
    return written_table_reply(call, commit_all(call, {commit}).front());

  call.record_write(vet(call, commit), name, "stage");
  auto staged = iceberg::apply_updates(nullptr, "", {}, commit.updates, call.keeper.lake.clock.now_micros() / 1000);
  staged.properties.erase(std::string(iceberg::kConfinedProperty));
  return written_table_reply(call, {name, "", std::make_shared<const iceberg::TableMetadata>(std::move(staged))});
}

Reply commit_table(const RestCall& call) {
  const catalog::Table table = commit_all(call, {commit_from(call.name, call.body())}).front();
  return {200, "application/json",
          std::format(R"({{"metadata-location":{},"metadata":{}}})", iceberg::dump_json(table.metadata_location),
                      iceberg::to_json(*table.metadata))};
}

Reply commit_transaction(const RestCall& call) {
  const iceberg::Json body = call.body();
  std::vector<catalog::TableCommit> commits;
  for (const iceberg::Json& change : iceberg::required_array(body, "table-changes")) {
    commits.push_back(commit_from(identifier_from(iceberg::member(change, "identifier")), change));
  }
  commit_all(call, commits);
  return no_content();
}

}  // namespace tarn::server
