#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/snapshot.h"
#include "io/storage.h"

namespace tarn::iceberg {

/// A blob's bytes as stored. Throws kInvalidData unless the file is framed as Puffin and the range lies among its
/// blobs. The footer's list is not parsed: a manifest has the range, and one file may hold thousands of blobs.
std::string read_puffin_blob(const io::InputFile& file, int64_t offset, int64_t length);

/// Copies a Puffin file, with `map` applied to the data files that its footer names, and gives the copy's size. The
/// blobs keep their offsets.
int64_t copy_puffin(const io::InputFile& file, io::OutputFile& copy,
                    const std::function<std::string(const std::string&)>& map);

/// A blob, as a Puffin file's footer lists it. It is not compressed, and its snapshot is the one that adds the file.
struct PuffinBlob {
  std::string type;
  std::vector<FieldId> fields;
  Properties properties;
  int64_t offset = 0;
  int64_t length = 0;
};

/// One new Puffin file. Destroying it before close() removes it.
class PuffinWriter {
 public:
  explicit PuffinWriter(std::unique_ptr<io::OutputFile> file);

  /// Fills in the blob's offset and length, and gives the offset.
  int64_t add(PuffinBlob blob, std::string_view bytes);
  /// Gives the file's size.
  int64_t close();

 private:
  void write(std::string_view bytes);

  std::unique_ptr<io::OutputFile> file_;
  std::vector<PuffinBlob> blobs_;
  int64_t size_bytes_ = 0;
};

}  // namespace tarn::iceberg
