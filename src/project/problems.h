#pragma once

#include <compare>
#include <set>
#include <string>
#include <vector>

namespace tarn::project {

constexpr const char* kProjectFile = "tarn.yml";

struct Place {
  std::string file;  // relative to the project
  int line = 0;      // from 1; 0 for the file as a whole

  std::string text() const;
  auto operator<=>(const Place&) const = default;
};

/// What is wrong with a project's files. Readers go on after a problem, so that the user sees them all at once.
class Problems {
 public:
  /// A problem that is found twice, such as a bad default by each table, is kept once.
  void add(const Place& place, std::string message) { found_.emplace(place, std::move(message)); }

  /// What does not stop a command, and `tarn validate` tells.
  void warn(const Place& place, std::string message) { warnings_.emplace(place, std::move(message)); }
  std::vector<std::string> warnings() const;

  /// Throws one kProject error that lists them by file and line.
  void throw_if_any() const;

 private:
  std::set<std::pair<Place, std::string>> found_;
  std::set<std::pair<Place, std::string>> warnings_;
};

/// The refusal of something valid that tarn lacks.
inline std::string not_supported(const std::string& what) { return what + " is not supported by this version of tarn"; }

}  // namespace tarn::project
