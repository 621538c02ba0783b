#include "catalog/glue_catalog.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "base/text.h"
#include "catalog/deciding_catalog.h"
#include "catalog/pointer_catalog.h"
#include "iceberg/json.h"
#include "io/aws_service.h"

namespace tarn::catalog {
namespace {

constexpr std::string_view kNoSuchEntity = "EntityNotFoundException";

/// For people and Lake Formation: engines read the metadata file.
std::string hive_type_of(const iceberg::Type& type) {
  using enum iceberg::TypeKind;
  std::vector<std::string> parts;
  for (const iceberg::Field& field : type.fields) {
    parts.push_back((type.kind == kStruct ? field.name + ":" : "") + hive_type_of(field.type));
  }
  switch (type.kind) {
    case kBoolean:
    case kInt:
    case kFloat:
    case kDouble:
    case kDate: return iceberg::to_string(type);
    case kLong: return "bigint";
    case kDecimal: return std::format("decimal({},{})", type.precision, type.scale);
    case kTimestamp:
    case kTimestampTz: return "timestamp";
    case kFixed:
    case kBinary: return "binary";
    case kStruct: return std::format("struct<{}>", join(parts, ","));
    case kList: return std::format("array<{}>", join(parts, ","));
    case kMap: return std::format("map<{}>", join(parts, ","));
    default: return "string";
  }
}

std::optional<std::string> pointer_in(const iceberg::Json& table) {
  iceberg::Properties parameters = iceberg::optional_properties(table, "Parameters");
  const bool is_iceberg =
      equal_ignoring_case(parameters["table_type"], "iceberg") && !parameters["metadata_location"].empty();
  return is_iceberg ? std::optional(parameters["metadata_location"]) : std::nullopt;
}

/// One swap at a time, and no views.
class GluePointers final : public PointerStore {
 public:
  GluePointers(const GlueSettings& settings, io::Storage& storage)
      : prefix_(settings.database_prefix),
        reads_("glue", "AWSGlue", settings.region, settings.endpoint),
        writes_("glue", "AWSGlue", settings.region, settings.endpoint, io::AwsService::Retries::kNone),
        storage_(storage) {}

  std::vector<std::string> list_namespaces() override {
    std::vector<std::string> spaces;
    for (const iceberg::Json& database : listed("GetDatabases", iceberg::Json::object(), "DatabaseList")) {
      const auto name = iceberg::required_member<std::string>(database, "Name");
      if (name.starts_with(prefix_) && name != prefix_) spaces.push_back(name.substr(prefix_.size()));
    }
    std::ranges::sort(spaces);
    return spaces;
  }

  std::vector<TableName> list(PointerKind kind) override {
    std::vector<TableName> names;
    for (Pointer& pointer : all()) {
      if (pointer.kind == kind) names.push_back(std::move(pointer.name));
    }
    return names;
  }

  std::optional<std::string> find(const TableName& name, PointerKind kind) override {
    return kind == PointerKind::kTable ? get_table(name).and_then(pointer_in) : std::nullopt;
  }

  std::vector<Pointer> all() override {
    std::vector<Pointer> pointers;
    for (const std::string& space : list_namespaces()) {
      for (const iceberg::Json& table : listed("GetTables", {{"DatabaseName", prefix_ + space}}, "TableList")) {
        if (auto location = pointer_in(table)) {
          pointers.push_back(
              {{space, iceberg::required_member<std::string>(table, "Name")}, PointerKind::kTable, *location});
        }
      }
    }
    std::ranges::sort(pointers, {}, &Pointer::name);
    return pointers;
  }

  /// tarn registers no table twice, and asking would read every table.
  bool may_point_at(std::string_view /*file_name*/) override { return false; }
  void check_not_left_behind(const TableName& /*name*/, const std::string& /*location*/) override {}

  CommitResult swap(std::span<const PointerSwap> swaps) override {
    ensure(swaps.size() == 1, "Glue is given one table at a time");
    const PointerSwap& swap = swaps.front();
    if (lower_case(swap.name.full()) != swap.name.full()) {
      throw Error(ErrorKind::kProject, std::format("{}: Glue keeps names in lower case", swap.name.full()),
                  "name it so");
    }
    const std::optional<iceberg::Json> stored = get_table(swap.name);
    if (stored && !pointer_in(*stored)) {
      throw Error(ErrorKind::kProject,
                  std::format("{}: Glue has something else than an Iceberg table of this name", swap.name.full()),
                  "give the table another name, or set `catalog.database_prefix`");
    }
    if (stored.and_then(pointer_in) != swap.from)
      return {CommitOutcome::kRefused, swap.name.full() + ": another writer committed first"};

    iceberg::Json request = {{"DatabaseName", prefix_ + swap.name.space}};
    if (!swap.to) {
      request["Name"] = swap.name.name;
      return outcome_of(writes_.try_call("DeleteTable", iceberg::dump_json(request)), swap);
    }
    request["TableInput"] = table_input(swap, stored.value_or(iceberg::Json::object()));
    if (stored) {
      request.update(
          {{"VersionId", iceberg::required_member<std::string>(*stored, "VersionId")}, {"SkipArchive", true}});
    } else {
      make_database(prefix_ + swap.name.space);
    }
    return outcome_of(writes_.try_call(stored ? "UpdateTable" : "CreateTable", iceberg::dump_json(request)), swap);
  }

 private:
  iceberg::Json::array_t listed(std::string_view action, iceberg::Json arguments, std::string_view key) const {
    iceberg::Json::array_t items;
    while (true) {
      const io::AwsAnswer answer = reads_.try_call(action, iceberg::dump_json(arguments));
      const bool is_hidden = answer.error_name == kNoSuchEntity || answer.error_name == "AccessDeniedException";
      if (is_hidden && action == "GetTables") return items;
      const iceberg::Json page = iceberg::parse_json(answer.result());
      items.append_range(iceberg::optional_array(page, key));
      arguments["NextToken"] = iceberg::optional_member<std::string>(page, "NextToken").value_or("");
      if (arguments["NextToken"].get_ref<const std::string&>().empty()) return items;
    }
  }

  std::optional<iceberg::Json> get_table(const TableName& name) const {
    const io::AwsAnswer answer =
        reads_.try_call("GetTable", iceberg::dump_json({{"DatabaseName", prefix_ + name.space}, {"Name", name.name}}));
    if (answer.error_name == kNoSuchEntity) return std::nullopt;
    return std::make_optional<iceberg::Json>(iceberg::member(iceberg::parse_json(answer.result()), "Table"));
  }

  void make_database(const std::string& name) const {
    if (reads_.try_call("GetDatabase", iceberg::dump_json({{"Name", name}})).error_name != kNoSuchEntity) return;
    const io::AwsAnswer answer =
        reads_.try_call("CreateDatabase", iceberg::dump_json({{"DatabaseInput", {{"Name", name}}}}));
    if (answer.error_name != "AlreadyExistsException") answer.result();
  }

  /// An update replaces the whole table, so what people have written there is sent again.
  iceberg::Json table_input(const PointerSwap& swap, const iceberg::Json& stored) const {
    iceberg::Properties parameters = iceberg::optional_properties(stored, "Parameters");
    parameters["table_type"] = "ICEBERG";
    parameters["metadata_location"] = *swap.to;
    if (swap.from) parameters["previous_metadata_location"] = *swap.from;

    const iceberg::TableMetadata metadata = iceberg::read_table_metadata(storage_, *swap.to);
    const iceberg::Json storage = stored.value("StorageDescriptor", iceberg::Json::object());
    iceberg::Json columns = iceberg::Json::array();
    for (const iceberg::Field& field : metadata.schema().fields) {
      iceberg::Json column = {{"Name", field.name}, {"Type", hive_type_of(field.type)}};
      for (const iceberg::Json& old : iceberg::optional_array(storage, "Columns")) {
        if (old.contains("Comment") && equal_ignoring_case(old.value("Name", ""), field.name))
          column["Comment"] = old["Comment"];
      }
      columns.push_back(std::move(column));
    }
    iceberg::Json input = {{"Name", swap.name.name},
                           {"TableType", "EXTERNAL_TABLE"},
                           {"Parameters", parameters},
                           {"StorageDescriptor", {{"Location", metadata.location}, {"Columns", columns}}}};
    for (const char* key : {"Description", "Owner"}) {
      if (const iceberg::Json* kept = iceberg::find_member(stored, key)) input[key] = *kept;
    }
    return input;
  }

  CommitResult outcome_of(const io::AwsAnswer& answer, const PointerSwap& swap) {
    if (answer.failure.empty()) return {.outcome = CommitOutcome::kLanded};
    if (answer.status / 100 != 4 || answer.error_name == "OperationTimeoutException" ||
        answer.error_name == "InternalServiceException") {
      return {CommitOutcome::kUnknown, answer.failure};
    }
    constexpr std::array kRaces = {"ConcurrentModificationException", "VersionMismatchException",
                                   "AlreadyExistsException", "EntityNotFoundException", "ThrottlingException"};
    if (!std::ranges::contains(kRaces, answer.error_name)) answer.result();
    // Something on the way may have sent it twice.
    try {
      const std::optional<iceberg::Json> now = get_table(swap.name);
      iceberg::Properties parameters =
          iceberg::optional_properties(now.value_or(iceberg::Json::object()), "Parameters");
      const bool has_landed =
          parameters["metadata_location"] == swap.to || parameters["previous_metadata_location"] == swap.to;
      return {has_landed ? CommitOutcome::kLanded : CommitOutcome::kRefused, answer.failure};
    } catch (const Error& error) {
      return {CommitOutcome::kUnknown, error.what()};
    }
  }

  const std::string prefix_;
  const io::AwsService reads_;
  const io::AwsService writes_;  // a second try of one that landed would look like a refusal
  io::Storage& storage_;
};

}  // namespace

std::unique_ptr<Catalog> open_glue_catalog(const GlueSettings& settings, io::Storage& storage, Clock& clock,
                                           IdSource& ids) {
  return with_deciding_commits(
      make_pointer_catalog(std::make_unique<GluePointers>(settings, storage), storage, clock, ids), storage, clock,
      ids);
}

}  // namespace tarn::catalog
