#include "project/project_fixture.h"

namespace tarn::project {
namespace {

using testing::ElementsAre;

class Templates : public ProjectFiles {
 protected:
  Templates() {
    table("");
    write("models/Base.sql", "SELECT 1");
  }

  ModelConfig model(const std::string& text) {
    write("models/m.sql", text);
    return load().models.at(1);
  }
};

TEST_F(Templates, RefAndSourceNameTablesAsTheyAreDeclared) {
  EXPECT_EQ(model(R"(FROM {{ ref('base') }}, {{ref("T")}}, {{ ref('shop', 'Base',) }})").sql,
            "FROM gold.Base, silver.t, gold.Base");
  EXPECT_EQ(model("FROM {{ source('erp', 't') }}, {{ source('bronze', 'T') }}, {{ source('my erp', 'x') }}").sql,
            R"(FROM silver.t, bronze.t, "my erp".x)");
  EXPECT_EQ(model("FROM{{- ref('t') -}} WHERE a = ' {{- ref('t') -}} '").sql, "FROM silver.t WHERE a = 'silver.t'");
}

TEST_F(Templates, ConfigAndCommentsLeaveTheirLines) {
  write("models/m.yml", "materialized: view");
  const ModelConfig config = model(
      "{{ config(\n  materialized = 'incremental',\n  unique_key=['a', \"b\"]\n) }}\n{#- it's {{ x }}\n-#}FROM t");
  EXPECT_EQ(config.sql, "\n\n\n\n\nFROM t");
  EXPECT_EQ(config.materialized, Materialization::kIncremental);
  EXPECT_THAT(config.key, ElementsAre("a", "b"));
}

TEST_F(Templates, PlainSqlKeepsItsBraces) {
  for (const std::string sql : {
           "SELECT '{{1,2},{3,4}}', 'it''s {{name}} {% x %} {#', \"{{a}}\"",
           "SELECT {'a': {'b': 1}}, MAP {{'a': 1}: 2}, MAP {{ a : 1}: 2}",
           "SELECT $$ it's {{x}} $$, $t$ $$ {% $t$, e'\\' {{x}}'",
           "SELECT 1 -- it's {{ ref('gone') }}\n/* {% if %} */",
       }) {
    EXPECT_EQ(model(sql).sql, sql);
  }
}

TEST_F(Templates, OtherJinjaIsRefusedWithItsLine) {
  for (const auto& [sql, message] : std::vector<Mistake>{
           {"{% if is_incremental() %} WHERE x {%- else %} {% endif %}", "tarn needs none"},
           {"FROM {{ this }}", "tarn needs none"},
           {"WHERE d > '{{ var(\"start\") }}'", "write the value itself"},
           {"{{ dbt_utils.star(ref('t')) }}", "dbt compile"},
           {"{{ ref('bse') }}", "did you mean `Base`?"},
           {"{{ ref(name) }}", "quoted text"},
           {"{{ ref('other', 'base') }}", "no packages"},
           {"{{ config(tags=['a']) }}", "not `tags`"},
           {"{{ config(unique_key='a') }}", "is for `materialized: incremental`"},
           {"{{ ref('t')", "no `}}`"},
           {"{{", "no `}}`"},
           {"{# open", "no `#}`"},
       }) {
    write("models/m.sql", "{# one\n#} SELECT 'a\nb' " + sql);
    EXPECT_THAT(problems(), one_problem("models/m.sql:3", message)) << sql;
  }
}

TEST_F(Templates, ExposuresHaveDbtsShape) {
  settings(R"yaml(exposures:
  - name: board
    type: dashboard
    owner: {name: Ada, email: ada@example.com}
    depends_on: ["ref('base')", "source('erp', 't')", GOLD.base, t]
)yaml");
  const Exposure exposure = load().exposures.at(0);
  EXPECT_EQ(exposure.owner, "Ada <ada@example.com>");
  EXPECT_THAT(exposure.depends_on, ElementsAre("gold.Base", "silver.t", "gold.Base", "silver.t"));

  for (const auto& [yaml, message] : std::vector<Mistake>{{"[{type: ml}]", "needs a `name`"},
                                                          {"[{name: a}, {name: a}]", "declared twice"},
                                                          {"[{name: a, depends_on: gold.t}]", "no model"},
                                                          {"[{name: a, depend_on: t}]", "did you mean"}}) {
    settings("exposures: " + yaml);
    EXPECT_THAT(problems(), one_problem("tarn.yml:2", message)) << yaml;
  }
}

}  // namespace
}  // namespace tarn::project
