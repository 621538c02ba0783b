#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "base/error.h"
#include "io/storage.h"

namespace tarn::maintain {

struct FileDigest {
  int64_t size_bytes = 0;
  uint64_t hash = 0;  // XXH3

  bool operator==(const FileDigest&) const = default;
};

FileDigest digest_of(const io::InputFile& file);
/// Makes a new file with the same bytes, in bounded memory.
FileDigest copy_file(const io::InputFile& file, io::Storage& storage, const std::string& location);

using FileOpener = std::function<std::unique_ptr<io::InputFile>(const std::string& location)>;

/// For the readers of a table whose files are not where its metadata says. It only opens files.
class RedirectedStorage final : public io::Storage {
 public:
  explicit RedirectedStorage(FileOpener opener) : opener_(std::move(opener)) {}

  std::unique_ptr<io::InputFile> open(const std::string& location) override { return opener_(location); }
  std::unique_ptr<io::OutputFile> create(const std::string& /*location*/) override { refuse(); }
  void remove(const std::string& /*location*/) override { refuse(); }
  std::optional<io::FileInfo> stat(const std::string& /*location*/) override { refuse(); }
  std::vector<io::FileInfo> list(const std::string& /*folder*/) override { refuse(); }
  void sync() override { refuse(); }

 private:
  [[noreturn]] static void refuse() { broken_invariant("redirected files are only opened"); }

  FileOpener opener_;
};

}  // namespace tarn::maintain
