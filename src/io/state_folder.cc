#include "io/state_folder.h"

#include <fcntl.h>

#include <algorithm>

#include "io/descriptor.h"

namespace tarn::io {

void make_state_folder(const std::filesystem::path& project_root, const std::filesystem::path& folder) {
  const std::filesystem::path state = project_root / kStateFolder;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw file_error("make the folder", folder, error.value());
  if (std::ranges::mismatch(state, folder).in1 == state.end() &&
      !std::filesystem::exists(state / ".gitignore", error)) {
    Descriptor(state / ".gitignore", O_WRONLY | O_CREAT).write_at(0, "*\n");
  }
}

}  // namespace tarn::io
