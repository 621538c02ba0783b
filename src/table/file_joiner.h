#pragma once

#include <parquet/metadata.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "table/page_codec.h"
#include "table/thrift_struct.h"

namespace tarn::table {

/// Makes one uncompressed Parquet file in memory, of one row group, from the pages of small files with one schema.
/// Parquet's reader costs a millisecond for each file that it opens, and this a tenth of that.
class FileJoiner {
 public:
  FileJoiner();
  ~FileJoiner();

  /// False, with nothing done, if its schema is not the first file's. If the file is damaged, unusual or too large, or
  /// has not so many rows, it throws kInvalidData or what Parquet throws, and the joiner is of no further use.
  bool add(std::string_view file, int64_t rows);

  std::string finish() &&;

 private:
  class Leaf;

  void add_chunk(Leaf& leaf, std::string_view file, const ThriftStruct& chunk, int64_t rows);

  std::shared_ptr<parquet::FileMetaData> first_footer_;
  std::string schema_;  // as it is encoded
  std::vector<Leaf> leaves_;
  int64_t rows_ = 0;
  int64_t room_bytes_;
  PageDecompressor decompressor_;
  std::string dictionary_;
  std::string page_;
};

}  // namespace tarn::table
