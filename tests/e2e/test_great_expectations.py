"""Great Expectations suites as checks."""

import json

import pytest
import yaml

from harness.people import COLUMNS, checked, load_people, outcomes, problems_by_line, verdicts

IS_GERMAN = {"type": "comparison", "column": {"name": "country"}, "operator": "==", "parameter": "DE"}
HAS_NO_AGE = {"type": "nullity", "column": {"name": "age"}, "is_null": True}

# Each expectation without its `expect_`, its arguments, and the outcome and value on the people.
CASES = [
    ("column_values_to_not_be_null", "column: name", "fail", 1),
    ("column_values_to_not_be_null", "column: name, mostly: 0.8", "pass", 20),
    ("column_values_to_not_be_null", "column: name, mostly: 0.81", "fail", 20),
    ("column_values_to_be_null", "column: boss, mostly: 0.2", "pass", 80),
    ("column_values_to_be_unique", "column: id", "fail", 2),
    ("column_values_to_be_unique", "column: age, mostly: 0.6", "fail", 50),
    ("column_values_to_be_in_set", "column: country, value_set: [DE, FR], mostly: 0.75", "pass", 25),
    ("column_values_to_be_in_set", "column: id, value_set: [1, 2.0, 2.5, 3.9]", "fail", 3),
    ("column_values_to_not_be_in_set", "column: score, value_set: [1.5, 4]", "fail", 3),
    ("column_distinct_values_to_contain_set", "column: id, value_set: [0.9, 2]", "fail", 1),
    ("column_pair_values_to_be_in_set", "column_A: id, column_B: age, value_pairs_set: [[0.9, 30]]", "fail", 5),
    ("column_values_to_be_in_set", "column: country, value_set: []", "fail", 4),
    ("column_values_to_not_be_in_set", 'column: name, value_set: ["O\'Neil"]', "fail", 1),
    ("column_values_to_be_between", "column: age, min_value: 17, max_value: 45", "pass", 0),
    ("column_values_to_be_between", "column: age, min_value: 17, strict_min: true", "fail", 1),
    ("column_values_to_be_between", "column: age, max_value: 44.6", "fail", 1),
    ("column_value_lengths_to_be_between", "column: name, min_value: 2, max_value: 3", "fail", 2),
    ("column_value_lengths_to_equal", "column: country, value: 2", "pass", 0),
    ("column_values_to_match_regex", "column: name, regex: n", "fail", 3),
    ("column_values_to_not_match_regex", "column: name, regex: '^\\s+$'", "fail", 1),
    ("column_values_to_match_regex_list", "column: name, regex_list: [^A, b$]", "fail", 2),
    ("column_values_to_match_regex_list", "column: name, regex_list: [^A, b$], match_on: all", "fail", 4),
    ("column_values_to_not_match_regex_list", "column: name, regex_list: [^A, b$]", "fail", 2),
    ("column_values_to_match_like_pattern", "column: country, like_pattern: 'D%'", "fail", 2),
    ("column_values_to_match_strftime_format", "column: joined, strftime_format: '%Y-%m-%d'", "pass", 0),
    ("column_values_to_be_json_parseable", "column: country", "fail", 4),
    ("column_pair_values_a_to_be_greater_than_b", "column_A: id, column_B: boss", "fail", 3),
    (
        "column_pair_values_to_be_equal",
        "column_A: id, column_B: score, ignore_row_if: either_value_is_missing",
        "fail",
        2,
    ),
    ("column_pair_values_to_be_in_set", "column_A: id, column_B: boss, value_pairs_set: [[2, 1], [4, 9]]", "fail", 2),
    ("compound_columns_to_be_unique", "column_list: [id, boss]", "fail", 2),
    ("select_column_values_to_be_unique_within_record", "column_list: [id, score, boss]", "fail", 2),
    ("multicolumn_sum_to_equal", "column_list: [id, boss], sum_total: 13", "fail", 3),
    ("table_row_count_to_equal", "value: 5", "pass", 5),
    ("table_row_count_to_be_between", "max_value: 5, strict_max: true", "fail", 5),
    ("table_row_count_to_equal_other_table", "other_table_name: countries", "fail", 2),
    ("column_min_to_be_between", "column: age, min_value: 18", "fail", 17),
    ("column_max_to_be_between", "column: joined, max_value: '2024-01-06'", "pass", 0),
    ("column_sum_to_be_between", "column: score, min_value: 12, max_value: 12", "pass", 12),
    ("column_median_to_be_between", "column: score, max_value: 3", "fail", 3.25),
    ("column_stdev_to_be_between", "column: score, min_value: 1.2", "pass", 1.2247),
    ("column_unique_value_count_to_be_between", "column: age, max_value: 3", "pass", 3),
    ("column_proportion_of_unique_values_to_be_between", "column: age, min_value: 0.8", "fail", 0.75),
    ("column_proportion_of_non_null_values_to_be_between", "column: age, min_value: 0.8", "pass", 0.8),
    ("column_distinct_values_to_be_in_set", "column: country, value_set: [DE, FR, XX, US]", "pass", 0),
    ("column_distinct_values_to_contain_set", "column: country, value_set: [DE, US]", "fail", 1),
    ("column_distinct_values_to_equal_set", "column: country, value_set: [DE, US]", "fail", 3),
    ("column_most_common_value_to_be_in_set", "column: country, value_set: [DE]", "pass", 0),
    ("column_most_common_value_to_be_in_set", "column: boss, value_set: [1]", "fail", 1),
    ("column_most_common_value_to_be_in_set", "column: boss, value_set: [1], ties_okay: true", "pass", 0),
    ("column_to_exist", "column: name, column_index: 1", "pass", 0),
    ("column_to_exist", "column: salary", "fail", 1),
    ("column_values_to_be_of_type", "column: id, type_: int64", "pass", 0),
    ("column_values_to_be_of_type", "column: id, type_: SERIAL", "pass", 0),
    ("column_values_to_be_of_type", "column: name, type_: VARCHAR2(10)", "pass", 0),
    ("column_values_to_be_of_type", "column: score, type_: real", "pass", 0),
    ("column_values_to_be_in_type_list", "column: id, type_list: [str, float64]", "fail", 1),
    ("table_column_count_to_equal", "value: 7", "pass", 7),
    ("table_columns_to_match_ordered_list", f"column_list: {list(COLUMNS)}", "pass", 0),
    ("table_columns_to_match_set", "column_set: [id, age]", "fail", 5),
    ("table_columns_to_match_set", "column_set: [id, age], exact_match: false", "pass", 0),
    ("column_values_to_not_be_null", "column: name, severity: warning", "warn", 1),
    *(
        ("table_row_count_to_equal", f"value: {rows}, {json.dumps(condition)[1:-1]}", "pass", rows)
        for condition, rows in [
            ({"row_condition": 'age>=18 & country=="DE"', "condition_parser": "pandas"}, 2),
            ({"row_condition": "country != 'DE'", "condition_parser": "pandas"}, 3),
            ({"row_condition": "not (age > 20) or id in [3]", "condition_parser": "pandas"}, 3),
            ({"row_condition": 'col("age").notnull()', "condition_parser": "great_expectations"}, 4),
            ({"row_condition": '`country` = "DE"', "condition_parser": "spark"}, 2),
            ({"row_condition": {"type": "or", "conditions": [IS_GERMAN, HAS_NO_AGE]}}, 3),
        ]
    ),
]


def test_each_expectation_measures_what_great_expectations_does(project):
    load_people(project)
    entries = [{"type": f"expect_{name}", "kwargs": yaml.safe_load(f"{{{kwargs}}}")} for name, kwargs, *_ in CASES]
    project.write("checks/people.yml", yaml.safe_dump({"name": "people", "expectations": entries}))

    results = verdicts(checked(project, "people"))

    assert [(*case[:2], *result) for case, result in zip(CASES, results, strict=True)] == CASES


def test_the_titanic_suite_gives_upstreams_nine_of_ten(project, public_data):
    folder = public_data / "gx-titanic"
    # R leaves the column of row numbers unnamed.
    project.write("titanic.csv", b"row" + (folder / "Titanic.csv").read_bytes().removeprefix(b'""'))
    project.table("titanic", source={"path": "titanic.csv", "null_values": ["NA"]})
    project.run()
    suite = json.loads((folder / "titanic_expectations.json").read_text())["expectations"]
    stored = json.loads((folder / "titanic_expected_data_asset_validate_results.json").read_text())["results"]

    results = checked(project, "titanic", "--file", folder / "titanic_expectations.json")

    assert [result["outcome"] for result in results] == ["pass"] * 9 + ["fail"]
    for entry, result in zip(suite, results, strict=True):
        [theirs] = [
            found
            for found in stored
            if [found["expectation_config"][key] for key in ("expectation_type", "kwargs")] == list(entry.values())
        ]
        key = "unexpected_percent" if "mostly" in entry["kwargs"] else "unexpected_count"
        assert (result["outcome"] == "pass") == theirs["success"]
        assert result["value"] == pytest.approx(theirs["result"].get("observed_value", theirs["result"].get(key, 0)))


def test_the_taxi_suite_passes_on_january_and_holds_february(project, public_data):
    folder = public_data / "gx-tutorials"
    suite = folder / "getting_started_tutorial_final_v3_api/great_expectations/expectations/taxi/demo.json"
    for name, month in (("january", "01"), ("february", "02")):
        source = {"path": str(folder / f"data/yellow_tripdata_sample_2019-{month}.csv")}
        project.table(name, source=source, checks=[{"file": str(suite)}])

    steps = project.run(expect=3).steps

    assert outcomes(steps["silver.january"]) == ["pass"] * 11
    assert steps["silver.february"]["status"] == "held"
    failed = {check["name"] for check in steps["silver.february"]["checks"] if check["outcome"] == "fail"}
    assert "expect_column_values_to_be_in_set(passenger_count)" in failed


def test_every_public_suite_loads_or_names_the_unsupported_line(project, public_data):
    suites = sorted(public_data.glob("gx-t*/**/expectations/*/*.json"))
    suites.append(public_data / "gx-titanic/titanic_parameterized_expectations.json")
    project.table("t", checks=[{"file": str(suite)} for suite in suites])

    messages = project.tarn("validate", expect=2).stderr

    refused = [
        line.strip(' ,"')
        for suite in suites
        for number, line in enumerate(suite.read_text().splitlines(), 1)
        if f"{suite}:{number}:" in messages
    ]
    reasons = ["kl_divergence", "between_custom", "$PARAMETER", "$PARAMETER", "$PARAMETER"]
    assert len(suites) == 8
    assert all(reason in line for reason, line in zip(reasons, refused, strict=True))


def test_a_suites_parameters_and_severities_are_used(project):
    load_people(project)
    kwargs = {"column": "age", "min_value": {"$PARAMETER": "adult"}}
    entry = {"expectation_type": "expect_column_values_to_be_between", "kwargs": kwargs, "severity": "info"}
    project.write("checks/people.json", json.dumps({"evaluation_parameters": {"adult": 31}, "expectations": [entry]}))

    assert verdicts(checked(project, "people", expect=0)) == [("warn", 3)]


def test_what_cannot_run_as_written_is_refused_by_line(project):
    mistakes = {
        "type: expect_column_to_exists, kwargs: {column: a}": "did you mean `expect_column_to_exist`",
        "type: expect_column_values_to_be_increasing, kwargs: {column: a}": "is not supported",
        "type: expect_column_values_to_be_null, kwargs: {column: a, mostley: 0.5}": "did you mean `mostly`",
        "type: expect_column_values_to_be_null, kwargs: {column: a, mostly: 95}": "from 0 to 1",
        "type: expect_column_values_to_be_null": "needs `column`",
        "type: expect_column_values_to_be_between, kwargs: {column: a}": "`min_value`",
        "type: expect_column_values_to_match_regex, kwargs: {column: a, regex: '(?!a)'}": "RE2",
        "type: expect_column_values_to_be_of_type, kwargs: {column: a, type_: wibble}": "a type such as",
        "type: expect_compound_columns_to_be_unique, kwargs: {column_list: []}": "is empty",
        "type: expect_table_row_count_to_equal, kwargs: {value: 1, row_condition: 'a.str.len() > 1'}": "comparisons",
        "type: expect_table_row_count_to_equal, kwargs: {value: [1]}": "a single value",
        "kwargs: {}": "needs `type`",
    }
    project.table("t")
    project.write("checks/t.yml", "expectations:\n" + "".join(f"- {{{line}}}\n" for line in mistakes))

    problems = problems_by_line(project, "checks/t.yml")

    for line, message in enumerate(mistakes.values(), 2):
        assert message in problems[line]
