#include <arrow/record_batch.h>

#include <format>
#include <random>
#include <set>

#include "base/text.h"
#include "iceberg/scan_plan.h"
#include "model/model_fixture.h"
#include "model/row_replacement.h"

namespace tarn::model {
namespace {

using project::WriteMode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kFactColumns =
    "id::BIGINT AS id, g::VARCHAR AS g, ts::TIMESTAMP AS ts, v::BIGINT AS v, x::DOUBLE AS x";

/// With the inputs gold.t (id, g, ts, v, x) and gold.d (g, label), whose rows the tests change as a merge would.
class IncrementalTest : public ModelTest {
 protected:
  IncrementalTest() {
    write("t", std::format("SELECT {} FROM (VALUES (0, '', NULL, 0, 0)) r(id, g, ts, v, x) LIMIT 0", kFactColumns));
    write("d", "SELECT unnest(['a', 'b', NULL]) AS g, 'old' AS label");
    build("t");
    build("d");
  }

  project::ModelConfig& write_incremental(const std::string& name, const std::string& query,
                                          std::vector<std::string> key) {
    write(name, query);
    project::ModelConfig& config = project.models.back();
    config.materialized = project::Materialization::kIncremental;
    config.key = std::move(key);
    config.settings.write_mode = WriteMode::kCopyOnWrite;
    return config;
  }

  /// Replaces the rows that meet `condition` with those of `query`.
  void change(const std::string& name, const std::string& condition, const std::string& query,
              WriteMode mode = WriteMode::kMergeOnRead) {
    table::TableDraft draft(load(name));
    RowReplacement replacement(run, draft, mode);
    std::map<std::string, iceberg::RowSet> old_rows;
    sql::Engine engine(storage, &catalog, {});
    const auto read = [&](const std::string& select, const std::function<void(const table::Batch&)>& visit) {
      engine.execute(select, [&](sql::Result& result) { result.read_batches(sql::ForeignTypes::kRefuse, visit); });
    };
    read(query, [&](const table::Batch& batch) { replacement.add(batch); });
    read(std::format("SELECT _file, _pos FROM {} WHERE {}", name, condition), [&](const table::Batch& batch) {
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        old_rows[std::get<std::string>(table::value_at(*batch->column(0), row))].add(
            static_cast<uint64_t>(std::get<int64_t>(table::value_at(*batch->column(1), row))));
      }
    });
    replacement.finish(old_rows);
    table::commit(lake, {draft});
  }

  void replace_facts(const std::string& condition, const std::string& values,
                     WriteMode mode = WriteMode::kMergeOnRead) {
    change("gold.t", condition, std::format("SELECT {} FROM (VALUES {}) r(id, g, ts, v, x)", kFactColumns, values),
           mode);
  }

  void add_fact(int id, const std::string& group, const std::string& day = "2024-05-01") {
    replace_facts("false", std::format("({0}, '{1}', '{2} 10:00:00', {0}, 0)", id, group, day));
  }

  void roll_back(const std::string& name, iceberg::SnapshotId snapshot) {
    table::TableDraft draft(load(name));
    draft.set_ref("main", iceberg::SnapshotRef{.snapshot_id = snapshot});
    table::commit(lake, {draft});
  }

  /// A query for how many rows the model's table and its SQL do not share.
  std::string mismatches(const std::string& name) {
    const std::string& query = std::ranges::find(project.models, name, &project::ModelConfig::name)->sql;
    return std::format(
        "SELECT '{0}', count(*) AS n FROM (FROM (SELECT r::VARCHAR AS text, 1 AS sign FROM gold.{0} r UNION ALL "
        "SELECT r::VARCHAR, -1 FROM ({1}) r) SELECT text GROUP BY text HAVING sum(sign) <> 0) HAVING n > 0",
        name, query);
  }

  /// Builds the model, expects it to equal its query, and gives the note on how it was built.
  std::string build_and_compare(const std::string& name) {
    const observe::StepReport report = build(name);
    EXPECT_EQ(rows_of(mismatches(name)), "");
    return join(report.notes, "; ");
  }

  std::set<std::string> data_files(const std::string& name) {
    const catalog::Table table = load(name);
    std::set<std::string> paths;
    for (const auto& file :
         iceberg::plan_scan(real_storage, *table.metadata, {.snapshot = table.metadata->head()}).files) {
      paths.insert(file.data.file.path);
    }
    return paths;
  }
};

struct QueryShape {
  std::vector<std::string> key;
  std::string query;
};

std::vector<QueryShape> provable_shapes() {
  return {
      {{"id"}, "SELECT id, v * 2 AS twice, x FROM gold.t WHERE v % 3 <> 0 ORDER BY v"},
      {{"g"}, "SELECT g, sum(v) AS total, count(DISTINCT ts) AS n FROM gold.t GROUP BY g HAVING count(*) > 1"},
      {{"day", "g"}, "SELECT ts::DATE AS day, g, max(v) AS top FROM gold.t GROUP BY ALL"},
      {{"week"},
       "SELECT date_trunc('week', date_trunc('month', ts))::DATE AS week, count(*) AS n FROM gold.t GROUP BY 1"},
      {{"id", "g"}, "SELECT id, g, rank() OVER (PARTITION BY g ORDER BY v) AS place FROM gold.t QUALIFY place < 4"},
      {{"size"}, "SELECT DISTINCT (v % 4)::TINYINT AS size, g FROM gold.t"},
      {{"g"}, "SELECT DISTINCT ON (g) g, id FROM gold.t ORDER BY g, v, id"},
      {{"g"}, "SELECT t.g, id, label FROM gold.t LEFT JOIN gold.d ON t.g = d.g AND v > 2"},
      {{"g"}, "SELECT d.g, label, count(id) AS n FROM gold.t RIGHT JOIN gold.d ON t.g = d.g GROUP BY ALL"},
      {{"g"}, "SELECT d.g, id, label FROM gold.t, gold.d WHERE t.g = d.g"},
      {{"g"}, "SELECT g, id, label FROM gold.t FULL JOIN gold.d USING (g)"},
      {{"g"}, "SELECT g, label, (SELECT count(*) FROM gold.t WHERE t.g = d.g) AS n FROM gold.d"},
      {{"g"}, "SELECT g, id FROM gold.t WHERE NOT EXISTS (FROM gold.d WHERE d.g = t.g)"},
      {{"g"},
       "WITH s AS (FROM gold.t), top AS (SELECT g, max(v) AS v FROM s GROUP BY g) "
       "SELECT s.g, id, top.v - s.v AS gap FROM s JOIN top ON s.g IS NOT DISTINCT FROM top.g"},
      {{"kind", "g"},
       "SELECT 'fact' AS kind, g FROM gold.t UNION ALL SELECT 'label', g FROM gold.d UNION ALL SELECT 'fact', 'a'"},
      {{"g"}, "SELECT g FROM gold.t EXCEPT ALL SELECT g FROM gold.d"},
      {{"g"}, "SELECT g, v, count(*) AS n FROM gold.t GROUP BY GROUPING SETS ((g), (g, v))"},
      {{"id"}, "SELECT id, unnest([v, id]) AS part FROM gold.t"},
      {{"code"}, "SELECT g::INT AS code, count(*) AS n FROM gold.t WHERE g SIMILAR TO '[0-9]+' GROUP BY 1"},
      {{"x"}, "SELECT id, x, x::VARCHAR AS spelled FROM gold.t"},
      {{"g"}, "SELECT a.g, a.id, b.ts FROM gold.t a ASOF JOIN gold.t b ON a.g = b.g AND a.ts > b.ts"},
  };
}

class IncrementalPropertyTest : public IncrementalTest, public testing::WithParamInterface<int> {
 protected:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  std::string one_of(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
  std::string any_group() { return one_of({"'a'", "'b'", "'c'", "'it''s'", "'7'", "'07'", "NULL"}); }

  /// Inserts, updates that move rows between groups, and deletes; or else a truncate.
  void change_facts(bool truncates) {
    std::vector<std::string> ids = {std::to_string(below(12)), std::to_string(below(12))};
    std::vector<std::string> rows;
    for (int count = data_files("gold.t").empty() ? 16 : 1 + below(3); count > 0; --count) {
      ids.push_back(below(10) == 0 ? "NULL" : std::to_string(below(16)));
      rows.push_back(std::format("({}, {}, {}::TIMESTAMP, {}, {}::DOUBLE)", ids.back(), any_group(),
                                 one_of({"'2024-04-30 23:59:59.999999'", "'2024-05-01'", "'2024-05-01 12:00:00'",
                                         "'2024-05-31 23:00:00'", "'1969-12-31 01:00:00'", "NULL"}),
                                 below(8), one_of({"'0.0'", "'-0.0'", "'nan'", "'1.5'", "NULL"})));
    }
    if (truncates) return change("gold.t", "true", "FROM gold.t LIMIT 0");
    replace_facts(std::format("id IN ({})", join(ids, ", ")), join(rows, ", "),
                  below(2) == 0 ? WriteMode::kMergeOnRead : WriteMode::kCopyOnWrite);
  }

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(IncrementalPropertyTest, EqualsAFullBuild) {
  std::vector<std::string> names;
  std::vector<std::string> comparisons;
  for (const QueryShape& shape : provable_shapes()) {
    names.push_back(std::format("m{}", names.size()));
    project::TableSettings& settings = write_incremental(names.back(), shape.query, shape.key).settings;
    if (below(2) == 0) settings.write_mode = WriteMode::kMergeOnRead;
    if (below(3) == 0) settings.format_version = 3;
    if (below(2) == 0 && shape.key.back() == "g") settings.partition_by = {{.column = "g"}};
    build(names.back());
    comparisons.push_back("(" + mismatches(names.back()) + ")");
  }
  for (int step = 0; step < 7; ++step) {
    change_facts(step == 5);
    if (step % 2 == 0) {
      change("gold.d", "g IS NOT DISTINCT FROM " + any_group(),
             std::format("SELECT {}::VARCHAR AS g, 'new {}' AS label", any_group(), step));
    }
    for (const std::string& name : names) {
      ASSERT_THAT(build(name).notes, ElementsAre(StartsWith("incremental: "))) << name << " at step " << step;
    }
    ASSERT_EQ(rows_of(join(comparisons, " UNION ALL ")), "") << "at step " << step;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, IncrementalPropertyTest, testing::Values(1));

TEST_F(IncrementalTest, WhatCannotBeProvedIsBuiltInFull) {
  const std::vector<std::pair<std::string, std::string>> queries = {
      {"SELECT g, id FROM gold.t ORDER BY id DESC LIMIT 1", "a LIMIT"},
      {"SELECT g, now() > ts AS is_past FROM gold.t", "now()"},
      {"SELECT g, current_localtimestamp() > ts AS is_past FROM gold.t", "current_localtimestamp()"},
      {"SELECT g, current_date > ts AS is_past FROM gold.t", "may give another result"},
      {"SELECT g, list_transform([v], lambda n: n + random() < 0) AS odd FROM gold.t", "random()"},
      {"SELECT g FROM gold.t USING SAMPLE 100 ROWS", "a sample"},
      {"SELECT g FROM gold.t, range(2)", "range()"},
      {"SELECT max(g) AS g FROM gold.t", "an aggregate"},
      {"SELECT g, sum(v) AS total FROM gold.t GROUP BY ROLLUP (g)", "an aggregate"},
      {"SELECT g, sum(v) OVER () AS total FROM gold.t", "a window"},
      {"SELECT DISTINCT ON (ts) g FROM gold.t ORDER BY ts, id DESC", "a DISTINCT"},
      {"SELECT g, v - (SELECT min(-v) FROM gold.t) AS gap FROM gold.t", "a join or subquery"},
      {"SELECT g, g IN (SELECT g FROM gold.t) AS is_used FROM gold.d", "a join or subquery"},
      {"SELECT t.g, label FROM gold.d LEFT JOIN gold.t ON t.g = d.g", "an outer join"},
      {"SELECT t.g, label FROM gold.d FULL JOIN gold.t ON t.g = d.g", "a full join"},
      {"SELECT unnest([g, 'all']) AS g FROM gold.t", "an unnest"},
      {"SELECT x::VARCHAR AS g, count(*) AS n FROM gold.t GROUP BY x", "an aggregate"},
      {"WITH RECURSIVE r AS (SELECT g, v FROM gold.t UNION SELECT g, v // 2 FROM r) FROM r", "a recursive CTE"},
      {"SELECT [g] AS g FROM gold.t", "nested"},
      {"SELECT g, _file FROM gold.t", "`_file`"},
      {"SELECT g FROM gold.t AT (VERSION => 'main')", "with AT"},
      {"PIVOT gold.t ON id USING sum(v) GROUP BY g", "PIVOT"},
  };
  add_fact(1, "a");
  for (size_t index = 0; index < queries.size(); ++index) {
    write_incremental(std::format("m{}", index), queries[index].first, {"g"});
    build(std::format("m{}", index));
  }
  add_fact(2, "b");
  for (size_t index = 0; index < queries.size(); ++index) {
    EXPECT_THAT(build(std::format("m{}", index)).notes,
                ElementsAre(testing::AllOf(StartsWith("built in full, since "), HasSubstr(queries[index].second))))
        << queries[index].first;
  }
}

TEST_F(IncrementalTest, DimensionWithoutTheKeyMattersOnlyWhenWhatIsReadOfItChanges) {
  add_fact(1, "a");
  write_incremental("m", "SELECT id, label FROM gold.t JOIN gold.d USING (g)", {"id"});
  build("m");
  add_fact(2, "b");
  change("gold.d", "true", "FROM gold.d");
  EXPECT_EQ(build_and_compare("m"), "incremental: recomputed 1 value of id");
  change("gold.d", "g = 'a'", "SELECT 'a' AS g, 'new' AS label");
  EXPECT_THAT(build_and_compare("m"), StartsWith("built in full, since gold.d changed"));
}

TEST_F(IncrementalTest, OpensAndRewritesOnlyTheFilesOfAffectedKeys) {
  write_incremental("m", "WITH s AS (FROM gold.t) SELECT ts::DATE AS day, sum(v) AS total FROM s GROUP BY 1", {})
      .settings.partition_by = {{.column = "day"}};
  add_fact(1, "a", "2024-05-01");
  add_fact(3, "a", "2024-05-03");
  build("m");
  std::set<std::string> untouched = data_files("gold.t");
  const std::set<std::string> other_days = data_files("gold.m");
  untouched.insert_range(other_days);
  add_fact(2, "a", "2024-05-02");
  build("m");
  add_fact(4, "a", "2024-05-02");

  faults.take_calls();
  EXPECT_EQ(build("m").rows_written, 1);
  const std::string calls = join(faults.take_calls(), "\n");
  ASSERT_THAT(calls, HasSubstr(".parquet"));
  for (const std::string& path : untouched) EXPECT_THAT(calls, testing::Not(HasSubstr(path.substr(path.rfind('/')))));
  EXPECT_THAT(data_files("gold.m"), testing::AllOf(testing::SizeIs(3), testing::IsSupersetOf(other_days)));
  EXPECT_EQ(rows_of(mismatches("m")), "");
}

TEST_F(IncrementalTest, ManyKeysAreBoundedAndNotListed) {
  write_incremental("by_id", "SELECT id, v FROM gold.t", {"id"});
  write_incremental("by_day", "SELECT ts::DATE AS day, sum(v) AS total FROM gold.t GROUP BY 1", {"day"});
  const auto facts = [](int step) {
    return std::format(
        "SELECT range AS id, TIMESTAMP '2000-01-01' + to_hours(range * 11) AS ts, {0} AS v "
        "FROM range(0, 9000, {0})",
        step);
  };
  change("gold.t", "false", facts(1));
  build("by_id");
  build("by_day");
  change("gold.t", "id % 3 = 0", facts(3));
  EXPECT_EQ(build_and_compare("by_id"), "incremental: recomputed 3,000 values of id");
  EXPECT_EQ(build_and_compare("by_day"), "incremental: recomputed 3,000 values of day");
}

TEST_F(IncrementalTest, ChangeToAColumnThatIsNotReadRewritesNothing) {
  add_fact(1, "a");
  write_incremental("m", "SELECT id, g FROM gold.t", {"id"});
  build("m");
  const std::set<std::string> before = data_files("gold.m");
  replace_facts("true", "(1, 'a', NULL, 99, 0)");
  EXPECT_EQ(build_and_compare("m"), "incremental: nothing that it reads has changed");
  EXPECT_EQ(data_files("gold.m"), before);
  EXPECT_EQ(build("m").status, observe::StepStatus::kUnchanged);
}

TEST_F(IncrementalTest, RowsThatOnlyMoveKeepTheirIds) {
  add_fact(1, "a");
  add_fact(2, "b");
  write_incremental("m", "SELECT id, v FROM gold.t", {"id"}).settings.format_version = 3;
  build("m");
  const std::string lineage = "SELECT _row_id, _last_updated_sequence_number FROM gold.m WHERE id = 2";
  const std::string before = rows_of(lineage);
  replace_facts("id = 1", "(1, 'a', NULL, 99, 0)");
  EXPECT_THAT(build_and_compare("m"), StartsWith("incremental"));
  EXPECT_EQ(rows_of(lineage), before);
}

TEST_F(IncrementalTest, StaysRightThroughRollbacksAndHeldBuilds) {
  write_incremental("m", "SELECT g, sum(v) AS total FROM gold.t GROUP BY g", {"g"});
  add_fact(1, "a");
  build("m");
  const iceberg::SnapshotId first_input = load("gold.t").metadata->head()->id;
  const iceberg::SnapshotId first_result = load("gold.m").metadata->head()->id;

  add_fact(2, "b");
  EXPECT_EQ(build("m", [](auto) { return false; }).status, observe::StepStatus::kHeld);
  EXPECT_EQ(rows_of("FROM gold.m"), "a,1\n");
  add_fact(3, "c");
  EXPECT_EQ(build_and_compare("m"), "incremental: recomputed 2 values of g");

  roll_back("gold.m", first_result);
  add_fact(4, "a");
  EXPECT_EQ(build_and_compare("m"), "incremental: recomputed 3 values of g");

  roll_back("gold.t", first_input);
  add_fact(5, "d");
  EXPECT_EQ(build_and_compare("m"), "incremental: recomputed 4 values of g");
}

TEST_F(IncrementalTest, ChangeOfAnythingButTheInputsRowsTakesAFullBuild) {
  write("m", "SELECT g FROM gold.d");
  build("m");
  write_incremental("m", "SELECT g FROM gold.d", {"g"});
  EXPECT_THAT(build_and_compare("m"), HasSubstr("its last build was not as an incremental model"));
  write_incremental("m", "SELECT g FROM gold.d WHERE g > 'a'", {"g"});
  EXPECT_THAT(build_and_compare("m"), HasSubstr("its SQL, format version or contract"));
  write("d", "SELECT 'z' AS g");
  build("d");
  EXPECT_THAT(build_and_compare("m"), HasSubstr("the columns of gold.d changed"));

  change("gold.m", "false", "SELECT 'stray' AS g");
  change("gold.d", "false", "SELECT 'y' AS g");
  EXPECT_THAT(build_and_compare("m"), HasSubstr("another engine has changed its rows"));

  const iceberg::SnapshotId read = load("gold.d").metadata->head()->id;
  change("gold.d", "false", "SELECT 'x' AS g");
  const catalog::TableCommit expiry{.name = {"gold", "d"}, .updates = {iceberg::RemoveSnapshots{{read}}}};
  catalog.commit(std::span(&expiry, 1));
  EXPECT_THAT(build_and_compare("m"), HasSubstr("has expired"));
}

TEST_F(IncrementalTest, KeyMustBeInTheResult) {
  write_incremental("m", "SELECT g FROM gold.d", {"id"});
  EXPECT_THAT([&] { build("m"); }, testing::ThrowsMessage<Error>(HasSubstr("`key` names `id`")));
}

}  // namespace
}  // namespace tarn::model
