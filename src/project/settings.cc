#include "project/settings.h"

#include <algorithm>
#include <array>
#include <format>

#include "project/layout.h"

namespace tarn::project {
namespace {

constexpr int64_t kDefaultTargetFileBytes = 256 * kMiB;

/// A table property that stands for a key of the file.
struct KeyProperty {
  std::string_view property;
  std::string_view key;
};

constexpr auto kKeyProperties = std::to_array<KeyProperty>({
    {"comment", "description"},
    {"owner", "owner"},
    {"tarn.domain", "domain"},
    {"tarn.runbook", "runbook"},
    {"write.delete.mode", "write_mode"},
    {"write.update.mode", "write_mode"},
    {"write.merge.mode", "write_mode"},
    {"write.target-file-size-bytes", "target_file_size"},
    {"tarn.recompress-after-ms", "recompress_after"},
    {"format-version", "format_version"},
});

/// The Java library derives these from the metadata, and never stores them.
constexpr auto kReservedProperties = std::to_array<std::string_view>(
    {"uuid", "snapshot-count", "current-snapshot-id", "current-snapshot-summary", "current-snapshot-timestamp-ms",
     "current-schema", "default-partition-spec", "default-sort-order"});

void set_properties_of_key(iceberg::Properties& properties, std::string_view key, const std::string& value) {
  for (const KeyProperty& entry : kKeyProperties) {
    if (entry.key == key) properties.emplace(entry.property, value);
  }
}

iceberg::Properties read_properties(ValueReader& reader, const YamlNode* node) {
  iceberg::Properties properties;
  for (const YamlNode& entry : reader.entries(node)) {
    if (const auto own = std::ranges::find(kKeyProperties, entry.key, &KeyProperty::property);
        own != kKeyProperties.end()) {
      reader.refuse(entry, std::format("the property `{}` is set by the key `{}`; use that", entry.key, own->key));
    } else if (entry.key.starts_with("tarn.")) {
      reader.refuse(entry, std::format("the property `{}` is reserved, like all that start with `tarn.`", entry.key));
    } else if (std::ranges::contains(kReservedProperties, entry.key)) {
      reader.refuse(entry, std::format("the property `{}` is reserved by Iceberg", entry.key));
    } else if (auto value = reader.text(node->find(entry.key))) {
      properties.emplace(entry.key, std::move(*value));
    }
  }
  return properties;
}

std::optional<Slo> read_slo(ValueReader& reader, const YamlNode* node) {
  if (reader.map(node) == nullptr) return std::nullopt;
  const auto fraction = [&](std::string_view key) {
    return reader.percentage(node->find(key)).transform([](double percent) { return percent / 100; });
  };
  Slo slo{.freshness = reader.duration(node->find("freshness")), .completeness = fraction("completeness")};
  slo.target = fraction("target").value_or(slo.target);
  slo.window = reader.duration(node->find("window")).value_or(slo.window);
  if (slo.freshness && slo.freshness->count() == 0) reader.refuse_value(*node->find("freshness"), "longer than 0");
  if (slo.target == 1) reader.refuse_value(*node->find("target"), "below 100%, which leaves no error budget");
  if (slo.window < std::chrono::minutes(1)) reader.refuse_value(*node->find("window"), "at least 1m");
  if (slo.freshness || slo.completeness) return slo;
  // The defaults may give a target alone, for the tables that have an objective.
  if (node->place.file != kProjectFile && node->find("freshness") == nullptr && node->find("completeness") == nullptr) {
    reader.refuse(*node, "`slo` needs `freshness` or `completeness`, as in {freshness: 15m, target: 99%}");
  }
  return std::nullopt;
}

}  // namespace

TableSettings read_settings(ValueReader& reader, const YamlNode& file, std::span<const ColumnConfig> columns,
                            WriteMode default_write_mode) {
  const auto write_mode = reader.choice<WriteMode>(
      file.find("write_mode"),
      {{"merge-on-read", WriteMode::kMergeOnRead}, {"copy-on-write", WriteMode::kCopyOnWrite}});
  TableSettings settings{.partition_by = read_partition_by(reader, file.find("partition_by"), columns),
                         .sort_by = read_sort_by(reader, file.find("sort_by"), columns),
                         .z_order_by = read_z_order_by(reader, file.find("z_order_by"), columns),
                         .bloom_filters = read_bloom_filters(reader, file.find("bloom_filters"), columns),
                         .write_mode = write_mode.value_or(default_write_mode),
                         .properties = read_properties(reader, file.find("properties"))};
  settings.format_version = reader.choice<int>(file.find("format_version"), {{"2", 2}, {"3", 3}}).value_or(2);
  settings.retention = read_retention(reader, file.find("retention"));
  if (!settings.z_order_by.empty() && !settings.sort_by.empty()) {
    reader.refuse(*file.find("z_order_by"),
                  "a file's rows have one order, so keep either `z_order_by` or `sort_by`; "
                  "a key with no value takes away the one from `defaults`");
  }

  for (const std::string_view key : {"description", "owner", "domain", "runbook"}) {
    if (const auto value = reader.text(file.find(key))) set_properties_of_key(settings.properties, key, *value);
  }
  settings.slo = read_slo(reader, file.find("slo"));
  read_tags(reader, file.find("tags"), "tarn.tag.", settings.properties);
  set_properties_of_key(settings.properties, "write_mode",
                        settings.write_mode == WriteMode::kMergeOnRead ? "merge-on-read" : "copy-on-write");
  const int64_t target_bytes = reader.byte_size(file.find("target_file_size"), kKiB).value_or(kDefaultTargetFileBytes);
  set_properties_of_key(settings.properties, "target_file_size", std::to_string(target_bytes));
  if (const auto age = reader.duration(file.find("recompress_after"))) {
    set_properties_of_key(settings.properties, "recompress_after", std::to_string(age->count()));
  }
  return settings;
}

Retention read_retention(ValueReader& reader, const YamlNode* node) {
  if (reader.map(node) == nullptr) return {};
  Retention retention{.snapshots = reader.duration(node->find("snapshots")),
                      .max_snapshots = reader.count(node->find("max_snapshots"), INT32_MAX),
                      .bronze = reader.duration(node->find("bronze"))};
  if (retention.max_snapshots == 0) reader.refuse_value(*node->find("max_snapshots"), "at least 1");
  return retention;
}

void read_tags(ValueReader& reader, const YamlNode* tags, std::string_view prefix, iceberg::Properties& properties) {
  for (const YamlNode& tag : reader.entries(tags)) {
    if (auto value = reader.text(tags->find(tag.key))) properties[std::string(prefix) + tag.key] = std::move(*value);
  }
}

}  // namespace tarn::project
