#include "diagnosis/alerts.h"

#include <format>
#include <ranges>

#include "diagnosis/gather.h"
#include "diagnosis/rules.h"

namespace tarn::diagnosis {
namespace {

/// The table's own trouble if it has any, or else the first upstream.
observe::BriefDiagnosis brief_for(const Facts& facts, const std::string& table) {
  constexpr size_t kMostLines = 8;
  const std::vector<Finding> findings = find_causes(facts, table);
  if (findings.empty()) return {};
  const auto own = std::ranges::find(findings, table, &Finding::table);
  const Finding& finding = own != findings.end() ? *own : findings.front();
  observe::BriefDiagnosis brief{.cause = finding.cause,
                                .table = finding.table,
                                .summary = finding.summary,
                                .remedy = finding.remedy,
                                .command = finding.command};
  for (const Evidence& line : finding.evidence) {
    if (!line.may_quote && brief.evidence.size() < kMostLines) brief.evidence.push_back(line.text);
  }
  return brief;
}

}  // namespace

std::vector<std::string> diagnose_alerts(const observe::RunContext& run, observe::Health& health, size_t first,
                                         int64_t now_micros) {
  auto openings = health.outbox | std::views::drop(first) |
                  std::views::filter([](const auto& alert) { return alert.ended_at == 0; });
  if (openings.empty()) return {};
  try {
    const auto tables = openings | std::views::transform(&observe::Incident::table) | std::ranges::to<std::vector>();
    const Facts facts = gather_facts(run.project, run.lake, health, tables, {}, now_micros);
    for (observe::Incident& alert : openings) alert.diagnosis = brief_for(facts, alert.table);
    return {};
  } catch (const std::exception&) {
    return {std::format("alerts go without a diagnosis: {}", current_error().what())};
  }
}

}  // namespace tarn::diagnosis
