#include "maintain/spill.h"

#include <fcntl.h>

#include <filesystem>
#include <utility>

namespace tarn::maintain {

Spill::Piece Spill::put(std::string_view bytes) {
  const int64_t size = std::ssize(bytes);
  std::unique_lock lock(mutex_);
  if (size <= free_bytes_) {
    free_bytes_ -= size;
    return {.bytes = std::string(bytes), .size = size};
  }
  if (!file_) file_.emplace(std::filesystem::temp_directory_path(), O_TMPFILE | O_RDWR, 0600);
  const int64_t offset = std::exchange(file_bytes_, file_bytes_ + size);
  lock.unlock();
  file_->write_at(offset, bytes);
  return {.offset = offset, .size = size};
}

std::string Spill::get(const Piece& piece) const {
  if (std::ssize(piece.bytes) == piece.size) return piece.bytes;
  std::string bytes(piece.size, '\0');
  file_->read_at(piece.offset, bytes);
  return bytes;
}

}  // namespace tarn::maintain
