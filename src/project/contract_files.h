#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "project/check_set.h"
#include "project/project_folder.h"
#include "project/value_reader.h"

namespace tarn::project {

/// Whether a file is named as ODCS names its contracts, and so is no table file.
bool is_contract_file(const std::filesystem::path& file);

/// The ODCS files that tables name under `contract`. Each is read once.
class ContractFiles {
 public:
  ContractFiles(const ProjectFolder& folder, CheckSet& checks) : folder_(folder), checks_(checks) {}

  /// A table's file laid over what its contract says, if it or `defaults` names one. Its quality rules become checks.
  YamlNode complete(YamlNode file, const YamlNode& defaults, std::string_view table_name);

 private:
  const YamlNode* load(const YamlNode& reference);
  const YamlNode* choose_object(const YamlNode& contract, const YamlNode& reference, std::string_view table_name);

  const ProjectFolder& folder_;
  CheckSet& checks_;
  Problems& problems_ = checks_.problems();
  ValueReader reader_{problems_};
  std::map<std::string, std::optional<YamlNode>> loaded_;
};

}  // namespace tarn::project
