"""dbt's schema.yml files: tests, sources, contracts and exposures."""

from harness.lake import column_types, metadata
from harness.people import checked, load_people, outcomes, problems_by_line, verdicts

UTILS = "dbt_utils."
EXPECT = "dbt_expectations.expect_"
COUNTRIES = "\"ref('countries')\""
OTHERS = "\"ref('others')\""

# Each test, its arguments, and the outcome and value on the people.
CASES = [
    ("unique", "column_name: id", "fail", 1),
    ("unique", "column_name: \"id || '-' || joined\"", "pass", 0),
    ("unique", "column_name: id, config: {where: age > 0}", "pass", 0),
    ("not_null", "column_name: name, config: {severity: warn}", "warn", 1),
    ("not_null", "column_name: age + score, config: {error_if: '>2'}", "warn", 2),
    ("not_null", "column_name: name, config: {error_if: '>2', warn_if: '>1'}", "pass", 1),
    ("not_null", "column_name: name, config: {error_if: '>=1', severity: warn, warn_if: '=5'}", "pass", 1),
    ("accepted_values", "arguments: {column_name: country, values: [DE, FR]}", "fail", 1),
    ("accepted_values", "column_name: boss, values: [1], quote: false, config: {error_if: '>1'}", "warn", 1),
    ("relationships", f"column_name: country, to: {COUNTRIES}, field: code", "fail", 1),
    ("relationships", f"column_name: lower(country), to: {COUNTRIES}, field: lower(code)", "fail", 1),
    (
        UTILS + "relationships_where",
        f"column_name: country, to: {COUNTRIES}, field: code, from_condition: id < 4, to_condition: code <> 'DE'",
        "fail",
        2,
    ),
    (UTILS + "unique_combination_of_columns", "combination_of_columns: [id, boss]", "fail", 1),
    (UTILS + "expression_is_true", "expression: age >= 18", "fail", 1),
    (UTILS + "expression_is_true", "column_name: score, expression: '> 0'", "pass", 0),
    (UTILS + "accepted_range", "column_name: age, min_value: 17, max_value: 45, inclusive: false", "fail", 2),
    ("accepted_values", "column_name: id, values: [1, 2, 3, 3.9]", "fail", 2),
    (UTILS + "expression_is_true", "expression: 'id < 4 -- so far', where: 'id > 1 -- not the first'", "fail", 2),
    (UTILS + "accepted_range", "column_name: id, min_value: boss", "fail", 2),
    (UTILS + "not_null_proportion", "column_name: age, at_least: 0.8", "pass", 0),
    (UTILS + "not_null_proportion", "column_name: age, at_least: 0.8, group_by_columns: [boss]", "fail", 1),
    (UTILS + "not_empty_string", "column_name: name", "fail", 1),
    (UTILS + "not_empty_string", "column_name: name, trim_whitespace: false", "pass", 0),
    (UTILS + "not_accepted_values", "column_name: country, values: [XX]", "fail", 1),
    (UTILS + "at_least_one", "column_name: age, config: {where: id > 9}", "fail", 1),
    (UTILS + "not_constant", "column_name: id, group_by_columns: [boss]", "fail", 2),
    (UTILS + "equal_rowcount", f"compare_model: {COUNTRIES}", "fail", 2),
    (UTILS + "equal_rowcount", f"compare_model: {OTHERS}, group_by_columns: [boss]", "fail", 1),
    (UTILS + "fewer_rows_than", "compare_model: \"ref('people')\"", "fail", 1),
    (UTILS + "equality", f"compare_model: {OTHERS}", "fail", 1),
    (UTILS + "equality", f"compare_model: {OTHERS}, compare_columns: [boss]", "pass", 0),
    (UTILS + "equality", f"compare_model: {OTHERS}, exclude_columns: [Name, age, country, joined]", "pass", 0),
    (UTILS + "cardinality_equality", f"column_name: country, to: {COUNTRIES}, field: code", "fail", 5),
    (UTILS + "sequential_values", "column_name: id", "fail", 1),
    (UTILS + "sequential_values", "column_name: joined, datepart: day", "fail", 1),
    (
        UTILS + "mutually_exclusive_ranges",
        "lower_bound_column: id, upper_bound_column: id + 2, config: {where: age > 0}",
        "fail",
        3,
    ),
    (EXPECT + "column_values_to_be_in_set", "column_name: country, value_set: [DE, FR]", "fail", 2),
    (EXPECT + "column_values_to_be_between", "column_name: age, min_value: 17, strictly: true", "fail", 1),
    (EXPECT + "column_values_to_not_be_null", "column_name: age, row_condition: id < 4", "pass", 0),
    (EXPECT + "column_values_to_match_regex", "column_name: name, regex: ^a, flags: i", "fail", 3),
    (EXPECT + "column_values_to_not_match_regex_list", "column_name: name, regex_list: [^A, b$]", "pass", 0),
    (EXPECT + "column_values_to_be_increasing", "column_name: id, sort_column: joined", "fail", 1),
    (EXPECT + "column_values_to_be_decreasing", "column_name: id, sort_column: joined, strictly: false", "fail", 3),
    (EXPECT + "column_values_to_have_consistent_casing", "column_name: country", "fail", 1),
    (EXPECT + "column_values_to_be_of_type", "column_name: id, column_type: bigint", "pass", 0),
    (EXPECT + "column_pair_values_A_to_be_greater_than_B", "column_A: id, column_B: boss", "fail", 2),
    (EXPECT + "compound_columns_to_be_unique", "column_list: [id, boss]", "fail", 1),
    (EXPECT + "column_mean_to_be_between", "column_name: age, min_value: 31, group_by: [boss]", "fail", 2),
    (EXPECT + "column_mean_to_be_between", "column_name: age, min_value: 31, row_condition: id > 9", "pass", 0),
    (EXPECT + "column_quantile_values_to_be_between", "column_name: score, quantile: 0.5, min_value: 3.25", "pass", 0),
    (EXPECT + "column_distinct_count_to_be_greater_than", "column_name: age, value: 3", "fail", 3),
    (EXPECT + "column_distinct_values_to_be_in_set", "column_name: country, value_set: [DE, FR, XX]", "fail", 1),
    (EXPECT + "table_row_count_to_be_between", "min_value: 1", "pass", 5),
    (EXPECT + "table_row_count_to_equal_other_table", f"compare_model: {COUNTRIES}, factor: 2", "fail", 1),
    (EXPECT + "table_aggregation_to_equal_other_table", f"expression: max(id), compare_model: {OTHERS}", "pass", 0),
    (EXPECT + "table_columns_to_contain_set", "column_list: [ID, age]", "pass", 0),
    (EXPECT + "table_columns_to_not_contain_set", "column_list: [age]", "fail", 1),
]
OTHERS_SQL = "SELECT boss, id, name, age, country, score, joined FROM {{ ref('people') }} WHERE country IS NOT NULL"

JAFFLE_MODELS = {
    "staging/stg_customers": "SELECT id AS customer_id, * EXCLUDE (id) FROM {{ ref('raw_customers') }}",
    "staging/stg_orders": "SELECT * RENAME (id AS order_id, user_id AS customer_id) FROM {{ ref('raw_orders') }}",
    "staging/stg_payments": "SELECT id AS payment_id, * EXCLUDE (id) FROM {{ ref('raw_payments') }}",
    "customers": """SELECT customer_id, count(order_id) AS number_of_orders
        FROM {{ ref('stg_customers') }} LEFT JOIN {{ ref('stg_orders') }} USING (customer_id) GROUP BY ALL""",
    "orders": "SELECT order_id, customer_id, status, sum(amount) / 100 AS amount, "
    + ", ".join(
        f"sum(amount * (payment_method = '{method}')::INT) / 100 AS {method}_amount"
        for method in ("credit_card", "coupon", "bank_transfer", "gift_card")
    )
    + " FROM {{ ref('stg_orders') }} LEFT JOIN {{ ref('stg_payments') }} USING (order_id) GROUP BY ALL",
}


def people_tests(*tests: str) -> str:
    return "seeds:\n- name: people\n  data_tests:\n" + "".join(f"  - {test}\n" for test in tests)


def failures(report):
    checks = [(table, check) for table, step in report.steps.items() for check in step["checks"]]
    return {f"{table} {check['name']}" for table, check in checks if check["outcome"] != "pass"}


def test_each_test_counts_what_dbt_does(project):
    project.model("others", OTHERS_SQL)
    load_people(project)
    project.write("models/schema.yml", people_tests(*(f"{name}: {{{arguments}}}" for name, arguments, *_ in CASES)))

    results = verdicts(checked(project, "people"))

    assert [(*case[:2], *result) for case, result in zip(CASES, results, strict=True)] == CASES


def test_the_jaffle_shops_twenty_tests_pass_and_catch_spoiled_data(project, public_data):
    shop = public_data / "dbt-jaffle-shop"
    for file in ("models/schema.yml", "models/staging/schema.yml"):
        project.write(file, (shop / file).read_bytes())
    for name, sql in JAFFLE_MODELS.items():
        project.model(name, sql)
    for seed in (shop / "seeds").iterdir():
        project.table(seed.stem, key=["id"])
        project.write(f"landing/{seed.stem}/0001.csv", seed.read_bytes())

    report = project.run()
    assert [outcome for step in report.steps.values() for outcome in outcomes(step)] == ["pass"] * 20

    project.land_csv("raw_orders", "id,user_id,order_date,status", "100,1,2018-04-10,lost")
    report = project.run(expect=3)
    assert failures(report) == {"gold.stg_orders accepted_values(status)"}
    assert (report.statuses["gold.stg_orders"], report.statuses["gold.orders"]) == ("held", "skipped")

    project.land_csv("raw_orders", "id,user_id,order_date,status", "100,999,2018-04-10,placed")
    unpaid = ("amount", "credit_card_amount", "coupon_amount", "bank_transfer_amount", "gift_card_amount")
    assert failures(project.run(expect=3)) == {
        "gold.orders relationships(customer_id)",
        *(f"gold.orders not_null({column})" for column in unpaid),
    }
    assert project.value("SELECT count(*) FROM gold.orders") == 99


def test_sources_name_tables_and_their_freshness_holds_nothing(project):
    load_people(project)
    project.model("adults", "SELECT id FROM {{ source('hr', 'staff') }} WHERE age >= 18")
    project.write(
        "models/sources.yml",
        """
sources:
  - name: hr
    config:
      loaded_at_field: joined::timestamp
      freshness: {warn_after: {count: 12, period: hour}, error_after: {count: 36500, period: day}}
    tables:
      - name: staff
        identifier: people
        description: Everyone on the payroll, ${even} these
        data_tests:
          - dbt_utils.recency: {field: joined, datepart: day, interval: 1, name: recent}
          - dbt_expectations.expect_row_values_to_have_recent_data:
              {column_name: joined, datepart: week, interval: 9999}
          - my_macro: {config: {enabled: false}}
      - name: countries
        config: {freshness: null}
        columns: [{name: code, tests: [unique]}]
""",
    )
    project.land("people", {"id": 5, "age": 50, "joined": "2024-02-01"})

    steps = project.run(expect=3).steps

    assert outcomes(steps["silver.people"]) == ["warn", "fail", "pass"]
    assert project.value("SELECT count(*) FROM gold.adults") == 4
    assert metadata(project, "silver.people")["properties"]["comment"] == "Everyone on the payroll, ${even} these"


def test_a_models_config_contract_and_constraints_apply(project):
    project.model("ages", "SELECT id::INT AS id, age::DECIMAL(5, 1) AS age FROM {{ ref('people') }} WHERE id < 4")
    schema = """
version: 2
models:
  - name: ages
    description: How old each is
    config: {materialized: incremental, unique_key: id, contract: {enforced: true}, tags: [hr]}
    constraints: [{type: check, expression: age > 0}]
    columns:
      - {name: id, data_type: integer, constraints: [{type: primary_key}]}
      - {name: age, data_type: "numeric(5, 1)", description: '{{ doc("age") }}'}
exposures:
  - {name: birthdays, type: dashboard, depends_on: ["ref('ages')"], owner: {email: hr@example.com}}
"""
    project.write("models/ages.yml", schema)
    load_people(project)

    assert column_types(project, "gold.ages") == {"id": "int", "age": "decimal(5,1)"}
    assert metadata(project, "gold.ages")["properties"]["comment"] == "How old each is"
    assert verdicts(checked(project, "ages", expect=0)) == [("pass", 0)] * 3

    project.write("models/ages.yml", schema.replace("ref('ages')", "ref('aegs')").replace("data_type: integer, ", ""))
    problems = problems_by_line(project, "models/ages.yml")
    assert "needs a `data_type`" in problems[9]
    assert "did you mean `ages`" in problems[12]


def test_foreign_keys_hold_a_model_whose_parent_lacks_the_row(project):
    schema = """
version: 2
models:
  - name: lines
    constraints: [{type: foreign_key, columns: [shop, sku], to: "ref('stock')", to_columns: [Shop, item]}]
    columns:
      - {name: shop, constraints: [{type: foreign_key, to: "source('erp', 'shops')", to_columns: [id]}]}
sources:
  - {name: erp, tables: [{name: shops}]}
"""

    def build(lines, expect):
        project.model("lines", f"FROM (VALUES {lines}) AS lines (shop, sku)")
        return {found["name"]: found["value"] for found in project.run(expect=expect).steps["gold.lines"]["checks"]}

    project.table("shops")
    project.land("shops", {"id": 1}, {"id": 2})
    project.model("stock", "FROM (VALUES (1, 'a'), (2, 'b')) AS stock (shop, item)")
    project.write("models/schema.yml", schema)
    pair, single = "constraint foreign_key(shop, sku)", "constraint foreign_key(shop)"

    assert build("(1, 'a'), (2, NULL), (NULL, 'z')", expect=0) == {pair: 0, single: 0}  # as in SQL, a null fits
    assert build("(1, 'b'), (3, 'a'), (2, 'b')", expect=3) == {pair: 2, single: 1}

    project.write(
        "models/schema.yml", schema.replace("[Shop, item]", "[item]").replace("source('erp', 'shops')", "ref('shop')")
    )
    problems = problems_by_line(project, "models/schema.yml")
    assert "one name for each column" in problems[5]
    assert "shops" in problems[7]


def test_what_cannot_run_as_written_is_refused_by_line(project):
    mistakes = {
        "not_nul: {column_name: a}": "did you mean `not_null`",
        "my_package.is_even: {column_name: a}": "macros are not run",
        "unique": "needs `column_name`",
        "unique: {column_name: a, config: {limit: 5}}": "`limit` is not supported",
        "unique: {column_name: a, config: {store_failures: true}}": "`store_failures`",
        "unique: {column_name: a, config: {severity: fatal}}": "error, warn",
        "unique: {column_name: a, config: {error_if: lots}}": "a comparison",
        "unique: {column_name: a, config: {where: \"a > {{ var('least') }}\"}}": "Jinja",
        "{accepted_values: null, values: [a]}": "indented below it",
        "relationships: {column_name: a, to: \"ref('nobody')\", field: a}": "no model or table",
        "dbt_utils.accepted_range: {column_name: a}": "give `min_value`",
        "dbt_utils.recency: {field: a, datepart: month, interval: 1}": "`datepart` must be",
        "dbt_expectations.expect_column_values_to_be_null: {column_name: a, mostly: 0.5}": "`mostly` is not supported",
    }
    project.table("people")
    project.write("checks/schema.yml", people_tests(*mistakes) + "unit_tests: []\n")

    problems = problems_by_line(project, "checks/schema.yml")

    for line, message in enumerate([*mistakes.values(), "`unit_tests` is not supported"], 4):
        assert message in problems[line]
