#include "sql/column_lineage.h"

#include <gmock/gmock.h>

#include <format>

#include "base/text.h"
#include "io/local_storage.h"
#include "sql/engine.h"
#include "support/errors.h"
#include "support/temp_folder.h"

namespace tarn::sql {
namespace {

/// "o.amount" for an identity, and "o.amount/aggregation" for another use.
std::string spell(std::span<const ColumnInput> inputs) {
  std::vector<std::string> words;
  for (const auto& [table, column, field, use] : inputs) {
    words.push_back(std::format("{}.{}{}{}", table.name, column, field.empty() ? "" : "." + field,
                                use == ColumnUse::kIdentity ? "" : std::format("/{}", to_string(use))));
  }
  return join(words, " ");
}

class ColumnLineageTest : public testing::Test {
 protected:
  ColumnLineageTest() {
    engine.execute(
        "CREATE TEMP TABLE o (id INT, cid INT, amount INT, kind TEXT, items STRUCT(sku TEXT, n INT)[]);"
        "CREATE TEMP TABLE c (cid INT, boss INT, name TEXT, address STRUCT(city TEXT, geo STRUCT(x INT, y INT)));"
        "INSERT INTO o VALUES (1, 1, 5, 'a', []), (2, 1, 6, 'b', [])",
        [](Result&) {});
  }

  /// "NAME: INPUTS; ...", and then " | " and the row inputs if there are any.
  std::string traced(const std::string& query) {
    const QueryLineage lineage = engine.trace(query);
    std::vector<std::string> columns;
    for (const auto& column : lineage.columns) {
      columns.emplace_back(trim(std::format("{}: {}", column.name, spell(column.inputs))));
    }
    return join(columns, "; ") + (lineage.row_inputs.empty() ? "" : " | " + spell(lineage.row_inputs));
  }

  test::TempFolder folder;
  io::LocalStorage storage;
  Engine engine{storage, nullptr, {.folder = folder.path(), .threads = 1}};
};

TEST_F(ColumnLineageTest, FollowsStarsAndExpressions) {
  EXPECT_EQ(traced("SELECT * EXCLUDE (items, kind) REPLACE (amount * 2 AS amount) RENAME (id AS k), 1 AS one FROM o"),
            "k: o.id; cid: o.cid; amount: o.amount/transformation; one:");
  EXPECT_EQ(traced("SELECT CASE WHEN kind = 'a' THEN id END AS x, x + cid AS y FROM o WHERE amount > 0 ORDER BY cid"),
            "x: o.id/transformation o.kind/transformation; "
            "y: o.cid/transformation o.id/transformation o.kind/transformation | o.amount/filter o.cid/sort");
  EXPECT_EQ(traced("SELECT list_transform([id], lambda a: list_transform([a], lambda b: b + cid)) AS x FROM o"),
            "x: o.cid/transformation o.id/transformation");
}

TEST_F(ColumnLineageTest, FollowsAggregatesAndWindows) {
  EXPECT_EQ(traced("SELECT kind, count(*) AS n, sum(amount) FILTER (id > 0) AS s, list(id ORDER BY cid) AS l "
                   "FROM o GROUP BY ALL HAVING max(cid) > 0"),
            "kind: o.kind; n:; s: o.amount/aggregation o.id/aggregation; l: o.cid/sort o.id/aggregation"
            " | o.cid/filter o.kind/group_by");
  EXPECT_EQ(traced("SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) AS q, mode() WITHIN GROUP (ORDER BY id) "
                   "AS m FROM o"),
            "q: o.amount/aggregation; m: o.id/aggregation o.id/sort");
  EXPECT_EQ(traced("SELECT grouping(kind) AS g FROM o GROUP BY ROLLUP (kind)"), "g: o.kind/group_by | o.kind/group_by");
  EXPECT_EQ(traced("SELECT lag(amount, 1, cid) OVER (PARTITION BY kind ORDER BY id) AS l FROM o"),
            "l: o.amount/transformation o.cid/transformation o.id/window o.kind/window | o.id/window o.kind/window");
  EXPECT_EQ(traced("SELECT DISTINCT ON (cid) amount FROM o ORDER BY id"),
            "amount: o.amount | o.cid/group_by o.id/sort");
}

TEST_F(ColumnLineageTest, FollowsJoins) {
  EXPECT_EQ(traced("SELECT cid, name FROM o JOIN c USING (cid)"), "cid: o.cid; name: c.name | c.cid/join o.cid/join");
  EXPECT_EQ(traced("SELECT cid FROM o FULL JOIN c USING (cid)"),
            "cid: c.cid/transformation o.cid/transformation | c.cid/join o.cid/join");
  EXPECT_EQ(traced("SELECT name FROM o LEFT JOIN c ON o.id = c.cid OR kind = name"),
            "name: c.name | c.cid/join c.name/join o.id/join o.kind/join");
  EXPECT_EQ(traced("SELECT name FROM o ASOF JOIN c ON id >= boss"), "name: c.name | c.boss/join o.id/join");
  EXPECT_EQ(traced("SELECT x FROM o, LATERAL (SELECT amount + boss AS x FROM c WHERE c.cid = o.cid)"),
            "x: c.boss/transformation o.amount/transformation | c.cid/filter o.cid/filter");
}

TEST_F(ColumnLineageTest, FollowsSubqueries) {
  EXPECT_EQ(traced("SELECT (SELECT max(name) FROM c WHERE c.cid = o.cid) AS x FROM o"),
            "x: c.name/aggregation | c.cid/filter o.cid/filter");
  EXPECT_EQ(traced("SELECT (SELECT (SELECT o.amount + c.boss) FROM c LIMIT 1) AS x FROM o"),
            "x: c.boss/transformation o.amount/transformation");
  EXPECT_EQ(traced("SELECT (SELECT name FROM c) AS x"), "x: c.name/aggregation");
  EXPECT_EQ(traced("SELECT id IN (SELECT boss FROM c) AS x FROM o"), "x: c.boss/transformation o.id/transformation");
  EXPECT_EQ(traced("SELECT id IN (SELECT boss FROM c WHERE name = kind) AS x FROM o"),
            "x: c.boss/transformation o.id/transformation | c.name/filter o.kind/filter");
  EXPECT_EQ(traced("SELECT id FROM o WHERE EXISTS (FROM c WHERE c.cid = o.cid) AND id NOT IN (SELECT boss FROM c)"),
            "id: o.id | c.boss/filter c.cid/filter o.cid/filter o.id/filter");
  EXPECT_EQ(traced("SELECT v FROM o, (VALUES (id), (cid)) t(v)"), "v: o.cid o.id");
}

TEST_F(ColumnLineageTest, FollowsSetOperations) {
  EXPECT_EQ(traced("SELECT id FROM o UNION ALL SELECT boss FROM c UNION ALL SELECT cid FROM c"),
            "id: c.boss c.cid o.id");
  EXPECT_EQ(traced("SELECT id, cid FROM o UNION ALL BY NAME SELECT cid, name FROM c"),
            "id: o.id; cid: c.cid o.cid; name: c.name");
  EXPECT_EQ(traced("SELECT id FROM o EXCEPT ALL SELECT boss FROM c"), "id: o.id | c.boss/filter o.id/filter");
  EXPECT_EQ(traced("SELECT id FROM o INTERSECT ALL SELECT boss FROM c"), "id: c.boss o.id");
}

TEST_F(ColumnLineageTest, FollowsCtesRoundTheirRecursion) {
  EXPECT_EQ(traced("WITH c AS (SELECT amount AS name FROM o), d(n) AS MATERIALIZED (FROM c) SELECT a.n FROM d a, d b"),
            "n: o.amount");
  EXPECT_EQ(traced("WITH RECURSIVE r(a, b, d) AS (SELECT id, cid, amount FROM o UNION ALL SELECT b, d, boss FROM r, c)"
                   "SELECT a, d FROM r"),
            "a: c.boss o.amount o.cid o.id; d: c.boss o.amount");
  EXPECT_EQ(traced("WITH RECURSIVE r(k, v) USING KEY (k) AS (SELECT id, amount FROM o UNION ALL "
                   "SELECT r.k, s.v + boss FROM r, recurring.r s, c) SELECT v FROM r"),
            "v: c.boss/transformation o.amount o.amount/transformation");
}

TEST_F(ColumnLineageTest, VisitsEachOfManyDiamondsOnce) {
  std::string query = "WITH d0 AS (SELECT id FROM o)";
  for (int i = 1; i <= 40; ++i)
    query += std::format(", d{0} AS (SELECT a.id + b.id AS id FROM d{1} a, d{1} b)", i, i - 1);
  EXPECT_EQ(traced(query + " FROM d40"), "id: o.id/transformation");
}

TEST_F(ColumnLineageTest, FollowsFieldsAndLists) {
  EXPECT_EQ(traced("SELECT address.geo.x, address['city'] AS city, address FROM c"),
            "x: c.address.geo.x; city: c.address.city; address: c.address");
  EXPECT_EQ(traced("SELECT s.a.city, s FROM (SELECT {n: name, a: address} AS s FROM c)"),
            "city: c.address.city; s: c.address/transformation c.name/transformation");
  EXPECT_EQ(traced("SELECT unnest(items, recursive := true) FROM o"),
            "sku: o.items.sku/transformation; n: o.items.n/transformation");
  EXPECT_EQ(traced("SELECT i.sku, r FROM o, unnest(items) u(i), range(amount) t(r)"),
            "sku: o.items/transformation; r: o.amount/transformation");
  EXPECT_EQ(traced("SELECT r FROM (SELECT cid, boss FROM c) r"), "r: c.boss/transformation c.cid/transformation");
}

TEST_F(ColumnLineageTest, FollowsPivots) {
  EXPECT_EQ(traced("PIVOT o ON kind USING sum(amount) GROUP BY cid"),
            "cid: o.cid; a: o.amount/aggregation o.kind/aggregation; b: o.amount/aggregation o.kind/aggregation"
            " | o.cid/group_by");
  std::string values = "'v0'";  // enough of them for the plan to have a pivot operator
  for (int i = 1; i < 30; ++i) values += std::format(", 'v{}'", i);
  EXPECT_THAT(traced(std::format("SELECT cid, v7_s, v29_m FROM (PIVOT o ON kind IN ({}) USING sum(amount) AS s, "
                                 "max(id) AS m GROUP BY cid)",
                                 values)),
              testing::StartsWith("cid: o.cid; v7_s: o.amount/aggregation o.kind/aggregation; "
                                  "v29_m: o.id/aggregation o.kind/aggregation |"));
  EXPECT_THAT(traced("UNPIVOT (SELECT id, cid, amount FROM o) ON cid, amount INTO NAME k VALUE v"),
              testing::StartsWith("id: o.id; k:; v: o.amount/transformation o.cid/transformation"));
}

TEST_F(ColumnLineageTest, NamesFilesAndTablesInArguments) {
  folder.write("rates.csv", "code,rate\nEUR,1.1\n");
  EXPECT_EQ(traced("SELECT rate, range FROM 'rates.csv', range(3)"), "rate: rates.csv.rate; range:");
  EXPECT_EQ(traced("SELECT name FROM query_table('c')"), "name: c.name");
}

TEST_F(ColumnLineageTest, GoesOnAfterAQueryThatDoesNotBind) {
  EXPECT_THAT([&] { traced("SELECT nope FROM o"); }, test::fails_with(ErrorKind::kSql, "nope"));
  EXPECT_EQ(traced("SELECT id FROM o"), "id: o.id");
}

}  // namespace
}  // namespace tarn::sql
