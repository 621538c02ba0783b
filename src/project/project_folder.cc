#include "project/project_folder.h"

#include <fcntl.h>

#include <algorithm>
#include <format>

#include "base/text.h"
#include "base/units.h"
#include "io/descriptor.h"

namespace tarn::project {
namespace {

constexpr int64_t kMaxProjectFileBytes = 16 * kMiB;

}  // namespace

bool is_yaml_file(const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".yml" || extension == ".yaml";
}

std::vector<std::filesystem::path> ProjectFolder::list(const std::string& folder) const {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  std::filesystem::recursive_directory_iterator entry(
      root_ / folder, std::filesystem::directory_options::follow_directory_symlink, error);
  for (; !error && entry != std::default_sentinel; entry.increment(error)) {
    if (std::error_code ignored; entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory(ignored)) {
      files.push_back(entry->path().lexically_relative(root_));
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    problems_.add({folder}, "cannot list this folder: " + error.message());
  }
  std::ranges::sort(files);
  return files;
}

bool ProjectFolder::has_file(const std::filesystem::path& file) const {
  std::error_code error;
  return std::filesystem::is_regular_file(root_ / file, error);
}

std::optional<std::string> ProjectFolder::read_text(const std::filesystem::path& file, const std::string& name) const {
  std::string text;
  try {
    const io::Descriptor descriptor(root_ / file, O_RDONLY | O_NONBLOCK);
    if (descriptor.size_bytes() > kMaxProjectFileBytes) {
      problems_.add({name}, std::format("a project's file may have at most {}MB", kMaxProjectFileBytes / kMiB));
      return std::nullopt;
    }
    text.resize(descriptor.size_bytes());
    descriptor.read_at(0, text);
  } catch (const Error& error) {
    problems_.add({name}, error.what());
    return std::nullopt;
  }
  if (!is_utf8(text) || text.contains('\0')) {
    problems_.add({name}, "the file is not UTF-8 text; save it as UTF-8");
    return std::nullopt;
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::optional<YamlNode> ProjectFolder::read_yaml(const std::filesystem::path& file, const std::string& name) const {
  const auto text = read_text(file, name);
  return text ? parse_yaml(*text, name, problems_) : std::nullopt;
}

}  // namespace tarn::project
