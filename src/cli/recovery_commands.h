#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/workspace.h"

// Each gives the exit status or throws an Error. A relative location starts at the project's folder.
namespace tarn::cli {

struct BackupOptions {
  std::string location;
  std::vector<std::string> without;
  bool forget = false;
  bool verify = false;
  bool force = false;
  bool json = false;
};
int backup_command(const GlobalOptions& global, const BackupOptions& options);

struct RestoreOptions {
  std::optional<std::string> location;
  std::vector<std::string> without;
  bool moved = false;
  bool json = false;
};
int restore_command(const GlobalOptions& global, const RestoreOptions& options);

struct FsckOptions {
  std::vector<std::string> tables;  // none: all
  bool deep = false;
  bool json = false;
};
int fsck_command(const GlobalOptions& global, const FsckOptions& options);

}  // namespace tarn::cli
