#include "iceberg/puffin.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "base/units.h"
#include "iceberg/byte_order.h"
#include "iceberg/json.h"

namespace tarn::iceberg {
namespace {

constexpr std::string_view kPuffinMagic = "PFA1";
constexpr int64_t kPuffinMagicBytes = 4;
constexpr int64_t kPuffinTailBytes = 12;  // the footer payload's size, flags and the magic

[[noreturn]] void refuse_puffin(std::string_view reason) {
  throw Error(ErrorKind::kInvalidData, std::format("not a valid Puffin file: {}", reason),
              "rewrite the table's deletes with an engine that follows the Puffin specification");
}

int64_t puffin_footer_offset(const io::InputFile& file) {
  const int64_t size_bytes = file.size_bytes();
  if (size_bytes < 2 * kPuffinMagicBytes + kPuffinTailBytes) refuse_puffin("it is too short");
  if (file.read(0, kPuffinMagicBytes) != kPuffinMagic) refuse_puffin("it does not start with `PFA1`");
  const std::string tail = file.read(size_bytes - kPuffinTailBytes, kPuffinTailBytes);
  const int64_t offset = size_bytes - kPuffinTailBytes - from_little_endian<uint32_t>(tail) - kPuffinMagicBytes;
  if (!tail.ends_with(kPuffinMagic) || offset < kPuffinMagicBytes ||
      file.read(offset, kPuffinMagicBytes) != kPuffinMagic) {
    refuse_puffin("it has no footer");
  }
  return offset;
}

Json blob_to_json(const PuffinBlob& blob) {
  return {{"type", blob.type},
          {"fields", blob.fields},
          {"snapshot-id", -1},
          {"sequence-number", -1},
          {"offset", blob.offset},
          {"length", blob.length},
          {"properties", blob.properties}};
}

std::string encode_puffin_footer(const Json& footer) {
  const std::string payload = dump_json(footer);
  constexpr uint32_t kNoFlags = 0;
  return std::format("{0}{1}{2}{3}{0}", kPuffinMagic, payload, to_little_endian(static_cast<int32_t>(payload.size())),
                     to_little_endian(kNoFlags));
}

}  // namespace

int64_t copy_puffin(const io::InputFile& file, io::OutputFile& copy,
                    const std::function<std::string(const std::string&)>& map) {
  const int64_t footer_offset = puffin_footer_offset(file);
  const int64_t payload_offset = footer_offset + kPuffinMagicBytes;
  const std::string rest = file.read(payload_offset, file.size_bytes() - payload_offset);
  const size_t payload_bytes = rest.size() - kPuffinTailBytes;
  if ((rest[payload_bytes + sizeof(int32_t)] & 1) != 0) {
    throw Error(ErrorKind::kUnsupported, "a Puffin file with a compressed footer cannot be rewritten");
  }
  Json footer = parse_json(rest.substr(0, payload_bytes));
  required_array(footer, "blobs");
  for (Json& blob : footer["blobs"]) {
    constexpr const char* kKey = "referenced-data-file";
    const Properties properties = optional_properties(blob, "properties");
    if (properties.contains(kKey)) blob["properties"][kKey] = map(properties.at(kKey));
  }
  for (int64_t offset = 0; offset < footer_offset; offset += kMiB) {
    copy.write(file.read(offset, std::min(kMiB, footer_offset - offset)));
  }
  const std::string encoded = encode_puffin_footer(footer);
  copy.write(encoded);
  return footer_offset + std::ssize(encoded);
}

std::string read_puffin_blob(const io::InputFile& file, int64_t offset, int64_t length) {
  const int64_t footer_offset = puffin_footer_offset(file);
  if (offset < kPuffinMagicBytes || length < 0 || length > footer_offset - offset) {
    refuse_puffin(std::format("it has no blob of {} bytes at offset {}", length, offset));
  }
  return file.read(offset, length);
}

PuffinWriter::PuffinWriter(std::unique_ptr<io::OutputFile> file) : file_(std::move(file)) { write(kPuffinMagic); }

int64_t PuffinWriter::add(PuffinBlob blob, std::string_view bytes) {
  blob.offset = size_bytes_;
  blob.length = std::ssize(bytes);
  write(bytes);
  return blobs_.emplace_back(std::move(blob)).offset;
}

int64_t PuffinWriter::close() {
  Json footer = {{"blobs", Json::array()}, {"properties", {{"created-by", "tarn"}}}};
  for (const PuffinBlob& blob : blobs_) footer["blobs"].push_back(blob_to_json(blob));
  write(encode_puffin_footer(footer));
  file_->close();
  return size_bytes_;
}

void PuffinWriter::write(std::string_view bytes) {
  file_->write(bytes);
  size_bytes_ += std::ssize(bytes);
}

}  // namespace tarn::iceberg
