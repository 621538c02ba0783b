#pragma once

#include <expected>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "observe/run_context.h"
#include "sql/engine.h"

namespace tarn::quality {

/// In a figure's SQL, the names of the kinds of personal data in a text: "email, card", or "".
constexpr const char* kPiiFunction = "tarn_pii";

/// One number that SQL can tell.
struct Figure {
  std::string aggregate;
  std::string source;  // what follows FROM

  auto operator<=>(const Figure&) const = default;
};

/// Nothing stands for SQL's null.
using Number = std::optional<double>;

/// Gathers the figures that checks ask for, so that those of one source share a scan. DuckDB starts with the first
/// query.
class Figures {
 public:
  /// Once `stop` is requested, every query fails.
  Figures(const observe::RunContext& run, std::vector<catalog::Table> pinned, std::stop_token stop = {})
      : run_(run), pinned_(std::move(pinned)), stop_(std::move(stop)) {}

  /// Their values if all have been computed, and else nothing until compute() has run. Throws what computing one threw.
  std::optional<std::vector<Number>> ask(const std::vector<Figure>& figures);

  /// Computes all that has been asked for, with one SELECT for each source.
  void compute();

  /// A few rows of a query, cut short. None if it fails.
  observe::SampleRows sample(const std::string& query);

  /// The cells of a query's one column, which is text and never null.
  std::vector<std::string> texts(const std::string& query);

  /// The columns that a query gives.
  std::vector<iceberg::Field> describe(const std::string& query);

 private:
  sql::Engine& engine();
  void compute_together(const std::string& source, std::span<const std::string> aggregates);

  const observe::RunContext& run_;
  std::vector<catalog::Table> pinned_;
  std::stop_token stop_;
  std::optional<sql::Engine> engine_;
  std::optional<std::stop_callback<std::function<void()>>> interruption_;
  std::map<std::string, std::set<std::string>> wanted_;  // aggregates by source
  std::map<Figure, std::expected<Number, Error>> known_;
};

}  // namespace tarn::quality
