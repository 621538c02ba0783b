#include "decode/json_lines.h"

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "decode/json_layout.h"

namespace tarn::decode {

bool JsonLines::decode(std::string_view lines, int64_t offset) {
  size_t start = offset == 0 && lines.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  while (start < lines.size()) {
    if (rows_.has_seen_enough()) return false;
    const size_t end = std::min(lines.find('\n', start), lines.size());
    std::string_view line = lines.substr(start, end - start);
    ++line_;
    const std::string_view text = trim(line);
    if (!text.empty() && !records_.read(text, offset + static_cast<int64_t>(start))) {
      if (line.ends_with('\r')) line.remove_suffix(1);
      read_faulty_line(line, offset + static_cast<int64_t>(start));
    }
    start = end + 1;
  }
  return true;
}

void JsonLines::read_faulty_line(std::string_view line, int64_t offset) {
  std::vector<std::string_view> objects;
  for (std::string_view rest = trim(line); !rest.empty();) {
    const auto size = size_of_json_object(rest);
    if (!size || !is_well_formed_json(rest.substr(0, *size))) return rows_.reject_row(line_, line);
    objects.push_back(rest.substr(0, *size));
    rest = trim(rest.substr(*size));
  }
  if (objects.size() == 1) return rows_.reject_row(line_, line);
  rows_.discard_row();
  for (const std::string_view object : objects) {
    if (!records_.read(object, offset + (object.data() - line.data()))) rows_.reject_row(line_, object);
  }
}

}  // namespace tarn::decode
