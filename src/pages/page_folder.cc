#include "pages/page_folder.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <format>

#include "base/error.h"
#include "io/location.h"
#include "io/state_folder.h"
#include "model/fingerprint.h"

namespace tarn::pages {
namespace {

constexpr std::string_view kMarkEnd = " -->";

}  // namespace

std::string file_stem(const catalog::TableName& table) {
  constexpr size_t kLongestStem = 150;
  const std::string name = table.full();
  std::string stem = name.substr(0, kLongestStem);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '_');
  return stem == name ? stem : std::format("{}-{}", stem, model::hash_of_text(name).substr(0, 12));
}

PageFolder::PageFolder(const project::Project& project, io::Storage& storage)
    : project_(project),
      storage_(storage),
      mark_(std::format("<!-- tarn writes this page of {}, and replaces any edit. Version ", project.name)) {}

std::string PageFolder::location_of(std::string_view file) const {
  return std::format("{}/{}", project_.docs.location, file);
}

std::optional<std::string> PageFolder::first_line(std::string_view file) const {
  try {
    const auto input = storage_.open(location_of(file));
    const std::string start = input->read(0, std::min(input->size_bytes(), kKiB));
    return start.empty() ? start : start.substr(0, start.find('\n', 1));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return std::nullopt;
  }
}

std::optional<std::string> PageFolder::version_of(std::string_view file) const {
  const std::string line = first_line(file).value_or("");
  if (!line.starts_with(mark_)) return std::nullopt;
  return line.substr(mark_.size(), line.find(kMarkEnd, mark_.size()) - mark_.size());
}

void PageFolder::write(std::string_view file, std::string_view version, std::string_view markdown) const {
  const std::string location = location_of(file);
  if (const auto line = first_line(file)) {
    // An empty one is what a killed write leaves.
    if (!line->empty() && !line->starts_with(mark_)) {
      throw Error(ErrorKind::kUsage, std::format("{} is not a page that tarn wrote for this project", location),
                  "move it, or give `docs` another `location` in tarn.yml");
    }
    storage_.remove(location);
  } else if (io::is_local(location)) {
    io::make_state_folder(project_.root, io::local_path(project_.docs.location));
  }
  try {
    storage_.write_file(location, std::format("{}{}{}\n{}", mark_, version, kMarkEnd, markdown));
  } catch (const Error&) {
    if (!storage_.stat(location)) throw;  // else another process has just written it
  }
}

bool PageFolder::remove(std::string_view file) const {
  const std::string& folder = project_.docs.location;
  if (std::error_code unseen; io::is_local(folder) && std::filesystem::is_regular_file(io::local_path(folder), unseen))
    return false;
  if (!version_of(file)) return false;
  storage_.remove(location_of(file));
  return true;
}

std::vector<std::string> PageFolder::remove_all_but(const std::set<std::string>& files) const {
  std::vector<std::string> removed;
  for (const io::FileInfo& found : storage_.list(project_.docs.location)) {
    const std::string file = found.location.substr(project_.docs.location.size() + 1);
    if (file.ends_with(".md") && !file.contains('/') && !files.contains(file) && remove(file))
      removed.push_back(found.location);
  }
  std::ranges::sort(removed);
  return removed;
}

}  // namespace tarn::pages
