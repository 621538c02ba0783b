#include "project/sodacl_levels.h"

#include <algorithm>
#include <format>

#include "base/text.h"

namespace tarn::project {
namespace {

std::optional<SodaThreshold> read_soda_level(SodaItem& item, std::string_view key, std::string_view lead) {
  const YamlNode* node = item.key(key);
  if (node == nullptr) return std::nullopt;
  return with_context(std::format("in `{}`", key), [&] {
    SodaLine line(item.reader().text(node).value_or(""));
    if (!line.accept(lead)) refuse_sodacl(std::format("write a condition such as `{} > 0`", lead));
    return line.threshold();
  });
}

/// The line, and what tells it from others like it.
std::string name_as_written(SodaItem& item, const SodaDataset& dataset) {
  std::string name(trim(item.written()));
  if (!dataset.filter_name.empty()) name += std::format(" [{}]", dataset.filter_name);
  for (const auto& [key, lead] :
       {std::pair{"fail condition", ": "}, {"warn", " warn "}, {"fail", " fail "}, {"filter", " where "}}) {
    const YamlNode* node = item.body().find(key);
    if (node != nullptr && node->kind == YamlNode::Kind::kScalar) name += lead + std::string(trim(node->written));
  }
  std::ranges::replace(name, '\n', ' ');
  return name;
}

}  // namespace

void SodaLevels::expect_times(bool are_times) const {
  if (are_times && !all_in(SodaThreshold::Unit::kSeconds)) refuse_sodacl("it needs a time, such as 1d, 6h or 1h30m");
  if (!are_times && any_in(SodaThreshold::Unit::kSeconds)) refuse_sodacl("only freshness is compared with a time");
}

SodaLevels read_soda_levels(SodaItem& item, SodaLine& rest, std::string_view lead,
                            const std::optional<Range>& otherwise) {
  SodaLevels levels{read_soda_level(item, "fail", lead), read_soda_level(item, "warn", lead)};
  const bool has_keys = levels.fail || levels.warn;
  if (!rest.at_end()) {
    const SodaThreshold passing = rest.threshold();
    if (has_keys) refuse_sodacl("a check has a threshold in its line, or else `warn` and `fail` below it");
    levels.fail = {passing.range.negated(), passing.unit};
  } else if (!has_keys) {
    if (!otherwise) refuse_sodacl("it needs a threshold such as `= 0`, or `warn` or `fail` below it");
    levels.fail = {*otherwise};
  }
  return levels;
}

Check soda_check(SodaItem& item, const SodaDataset& dataset, const SodaLevels& levels, Measure measure) {
  Check check{.name = item.reader().filled_text(item.key("name"), "some text").value_or(name_as_written(item, dataset)),
              .place = item.place(),
              .measure = std::move(measure)};
  if (levels.fail) check.fail_when = levels.fail->range;
  if (levels.warn) check.warn_when = levels.warn->range;
  return check;
}

}  // namespace tarn::project
