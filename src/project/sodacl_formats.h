#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tarn::project {

/// What `valid format`, `invalid format` or `missing format` may name.
struct SodaFormat {
  std::string pattern;  // RE2, for the whole text
  bool is_number = false;
  std::string_view thousands;  // a number's separator of groups, if it has one

  /// The number that text of this format stands for.
  std::string sql_number(std::string_view expression) const;
};

const std::map<std::string, SodaFormat>& soda_formats();

}  // namespace tarn::project
