#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "project/problems.h"

namespace tarn::project {

/// The names of the tables, or of the models. Case does not tell them apart, since it does not in SQL.
class DeclaredNames {
 public:
  DeclaredNames(std::string_view noun, Problems& problems) : noun_(noun), problems_(problems) {}

  void add(std::string_view name, const std::string& written, const Place& place);
  std::string add_stem_of(const std::filesystem::path& file);
  void keep_history_names_free();

 private:
  struct Declared {
    std::string written;
    Place place;
  };

  std::string_view noun_;
  Problems& problems_;
  std::map<std::string, Declared> declared_;
};

}  // namespace tarn::project
