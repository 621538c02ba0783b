#include "maintain/file_copy.h"

#include <xxhash.h>

#include <algorithm>
#include <new>

#include "base/units.h"

namespace tarn::maintain {
namespace {

FileDigest digest_into(const io::InputFile& file, io::OutputFile* copy) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  if (!state) throw std::bad_alloc();
  XXH3_64bits_reset(state.get());
  std::string block;
  for (int64_t offset = 0; offset < file.size_bytes(); offset += std::ssize(block)) {
    block.resize(std::min(file.size_bytes() - offset, 4 * kMiB));
    file.read_at(offset, block);
    XXH3_64bits_update(state.get(), block.data(), block.size());
    if (copy != nullptr) copy->write(block);
  }
  return {file.size_bytes(), XXH3_64bits_digest(state.get())};
}

}  // namespace

FileDigest digest_of(const io::InputFile& file) { return digest_into(file, nullptr); }

FileDigest copy_file(const io::InputFile& file, io::Storage& storage, const std::string& location) {
  const auto copy = storage.create(location);
  const FileDigest digest = digest_into(file, copy.get());
  copy->close();
  return digest;
}

}  // namespace tarn::maintain
