#include "pages/sample_cache.h"

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/binary_text.h"
#include "io/descriptor.h"
#include "io/state_folder.h"
#include "pages/page_folder.h"

namespace tarn::pages {
namespace {

std::filesystem::path samples_folder(const project::Project& project) {
  return project.root / io::kStateFolder / "profiles";
}

std::filesystem::path samples_file(const project::Project& project, const catalog::TableName& table) {
  return samples_folder(project) / (file_stem(table) + ".json");
}

void remove_cached(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error && error != std::errc::not_a_directory) throw io::file_error("remove", path, error.value());
}

nlohmann::json stored_form(iceberg::FieldId id, const ColumnSample& column) {
  std::string sketch(column.sketch.size() * sizeof(uint32_t), '\0');
  if (!sketch.empty()) std::memcpy(sketch.data(), column.sketch.data(), sketch.size());
  return {std::to_underlying(id),      column.nulls,       encode_hex(column.least),
          encode_hex(column.greatest), encode_hex(sketch), column.counts ? nlohmann::json(*column.counts) : nullptr};
}

ColumnSample stored_column(const nlohmann::json& json) {
  const auto bytes = [&](size_t index) { return decode_hex(json.at(index).get_ref<const std::string&>()).value(); };
  ColumnSample column{.nulls = json.at(1), .least = bytes(2), .greatest = bytes(3)};
  const std::string sketch = bytes(4);
  column.sketch.resize(sketch.size() / sizeof(uint32_t));
  if (!column.sketch.empty()) std::memcpy(column.sketch.data(), sketch.data(), column.sketch.size() * sizeof(uint32_t));
  if (!json.at(5).is_null()) column.counts = json.at(5).get<std::map<std::string, int64_t>>();
  return column;
}

}  // namespace

Samples load_samples(const project::Project& project, const catalog::TableName& table) {
  std::ifstream file(samples_file(project, table));
  if (!file) return {};
  try {
    Samples samples;
    const nlohmann::json stored = nlohmann::json::parse(file);
    for (const auto& [key, json] : stored.items()) {
      FileSample& sample = samples[key] = {.rows = json.at("rows"), .deleted_rows = json.at("deleted")};
      for (const nlohmann::json& column : json.at("columns"))
        sample.columns[iceberg::FieldId{column.at(0).get<int32_t>()}] = stored_column(column);
    }
    return samples;
  } catch (const std::exception&) {
    return {};  // it may be half written
  }
}

void store_samples(const project::Project& project, const catalog::TableName& table, const Samples& samples) {
  nlohmann::json stored = nlohmann::json::object();
  for (const auto& [key, sample] : samples) {
    nlohmann::json columns = nlohmann::json::array();
    for (const auto& [id, column] : sample.columns) columns.push_back(stored_form(id, column));
    stored[key] = {{"rows", sample.rows}, {"deleted", sample.deleted_rows}, {"columns", std::move(columns)}};
  }
  try {
    remove_samples(project, table);
    io::make_state_folder(project.root, samples_folder(project));
  } catch (const Error&) {
    return;  // the project's folder may be read-only
  }
  std::ofstream(samples_file(project, table)) << stored.dump();
}

void remove_samples(const project::Project& project, const catalog::TableName& table) {
  remove_cached(samples_file(project, table));
}

void remove_all_samples(const project::Project& project) { remove_cached(samples_folder(project)); }

}  // namespace tarn::pages
