#include "quality/checks.h"

namespace tarn::quality {

std::vector<observe::CheckResult> check_staged(const observe::RunContext&, std::span<const catalog::Table>) {
  return {};
}
std::vector<observe::CheckResult> check_freshness(const observe::RunContext&, const catalog::TableName&) { return {}; }
std::vector<observe::CheckResult> check_published(const observe::RunContext&, const catalog::TableName&,
                                                  std::span<const project::Check>) {
  return {};
}
std::vector<catalog::TableName> tables_read(const project::Check&) { return {}; }

}  // namespace tarn::quality
