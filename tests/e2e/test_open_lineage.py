"""OpenLineage events, in a file and over HTTP."""

import json
from collections import defaultdict
from datetime import datetime

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from harness.receiver import HANG

EMAIL = "ada@example.com"
SALARY = 987654


@pytest.fixture
def shop(project):
    project.configure(lineage={"file": "out/events.jsonl", "namespace": "acme"}, defaults={"owner": "data@example.com"})
    project.table(
        "staff",
        key=["id"],
        history=True,
        description="Who works here",
        schema=[{"name": "email", "pii": "tokenize"}],
        checks=["missing_count(id) = 0", "max(salary) < 1000000"],
    )
    project.model("pay", "SELECT team.name, sum(salary) AS total FROM silver.staff WHERE id > 0 GROUP BY ALL")
    project.land("staff", person(1))
    return project


def person(number, salary=SALARY):
    return {"id": number, "email": EMAIL, "salary": salary, "team": {"name": "skunkworks"}}


def take_events(project):
    file = project.root / "out/events.jsonl"
    text = file.read_text()
    file.unlink()
    for cell in (EMAIL, "skunkworks", f'"{SALARY}', f":{SALARY}"):
        assert cell not in text
    return [json.loads(line) for line in text.splitlines()]


def endings(events):
    """Each job's last event, once it is known to have a start and an end, in that order."""
    runs = defaultdict(list)
    for event in events:
        runs[event["run"]["runId"]].append(event)
    for start, end in runs.values():
        assert start["eventType"] == "START"
        assert datetime.fromisoformat(start["eventTime"]) <= datetime.fromisoformat(end["eventTime"])
    return {end["job"]["name"]: end for _, end in runs.values()}


def outcomes(events):
    return {job: event["eventType"] for job, event in endings(events).items()}


def hold_and_fail(project):
    project.land("staff", person(2, salary=SALARY * 10))
    project.model("broken", "SELECT team.name::INT AS n FROM bronze.staff")
    assert "skunkworks" in project.run(expect=1).steps["gold.broken"]["error"]


def test_a_run_tells_of_each_step_that_did_something(shop):
    shop.tarn("plan")
    assert not (shop.root / "out").exists()
    run_id = shop.run().run_id
    shop.run()
    events = take_events(shop)
    jobs = ["shop.run", "shop.bronze.staff", "shop.silver.staff", "shop.silver.staff.checks", "shop.gold.pay"]
    assert outcomes(events) == dict.fromkeys(jobs, "COMPLETE")
    assert len(events) == 2 * len(jobs)
    whole, bronze, silver, checks, gold = map(endings(events).get, jobs)

    assert whole["run"]["facets"]["tags"]["tags"] == [{"key": "tarn.run-id", "value": run_id}]
    assert gold["run"]["facets"]["parent"]["run"]["runId"] == whole["run"]["runId"]
    assert gold["job"]["namespace"] == "acme"
    assert gold["job"]["facets"]["sql"]["query"] == (shop.root / "models/pay.sql").read_text()
    assert bronze["inputs"] == [{"namespace": "file", "name": str(shop.root / "landing/staff")}]
    [email] = bronze["outputs"][0]["facets"]["columnLineage"]["fields"]["email"]["inputFields"]
    assert email["transformations"] == [{"type": "DIRECT", "subtype": "TRANSFORMATION", "masking": True}]

    staff = str(shop.root / "lake/silver/staff")
    assert [output["name"] for output in silver["outputs"]] == [staff, staff + "_history"]
    assert gold["inputs"][0]["facets"]["version"] == silver["outputs"][0]["facets"]["version"]
    [pay] = gold["outputs"]
    assert pay["facets"]["version"]["datasetVersion"] == str(shop.snapshots("pay")[-1]["snapshot_id"])
    assert [field["name"] for field in pay["facets"]["schema"]["fields"]] == ["name", "total"]
    assert pay["facets"]["ownership"]["owners"] == [{"name": "data@example.com"}]
    assert pay["facets"]["dataQualityMetrics"]["rowCount"] == pay["outputFacets"]["outputStatistics"]["rowCount"] == 1
    lineage = pay["facets"]["columnLineage"]
    [salary] = lineage["fields"]["total"]["inputFields"]
    assert (salary["name"], salary["field"], salary["transformations"][0]["subtype"]) == (
        staff,
        "salary",
        "AGGREGATION",
    )
    assert {(field["field"], field["transformations"][0]["subtype"]) for field in lineage["dataset"]} == {
        ("id", "FILTER"),
        ("team", "GROUP_BY"),
    }
    assertions = {a["name"]: a for a in checks["inputs"][0]["inputFacets"]["dataQualityAssertions"]["assertions"]}
    assert assertions["missing_count(id) = 0"].items() >= {"success": True, "column": "id", "actual": "0"}.items()
    assert "actual" not in assertions["max(salary) < 1000000"]

    shop.tarn("check")
    assert outcomes(take_events(shop)) == {"shop.check": "COMPLETE", "shop.silver.staff.checks": "COMPLETE"}


def test_a_held_step_aborts_and_a_failed_one_quotes_no_cell(shop):
    shop.run()
    take_events(shop)
    hold_and_fail(shop)
    events = take_events(shop)
    assert outcomes(events) == {
        "shop.run": "FAIL",
        "shop.bronze.staff": "COMPLETE",
        "shop.silver.staff": "ABORT",
        "shop.silver.staff.checks": "FAIL",
        "shop.gold.broken": "FAIL",
    }
    assert "its query failed" in endings(events)["shop.gold.broken"]["run"]["facets"]["errorMessage"]["message"]
    assert shop.value("SELECT count(*) FROM ops.lineage WHERE table_name IN ('silver.staff', 'gold.broken')") == 1


def test_the_checks_of_an_unchanged_view_are_told(shop):
    shop.model("people", "SELECT id FROM silver.staff", materialized="view", checks=["row_count = 1"])
    shop.run()
    take_events(shop)
    shop.land("staff", person(2))
    shop.run(expect=3)
    told = outcomes(take_events(shop))
    assert told["shop.gold.people.checks"] == "FAIL"
    assert "shop.gold.people" not in told


def facets_in(value):
    if isinstance(value, dict):
        for key, inner in value.items():
            if key in ("facets", "inputFacets", "outputFacets"):
                yield from inner.items()
            yield from facets_in(inner)
    elif isinstance(value, list):
        for item in value:
            yield from facets_in(item)


def test_every_event_and_facet_is_valid(shop, public_data):
    folder = public_data / "openlineage"
    files = [folder / "OpenLineage.json", *(folder / "facets").glob("*.json")]
    schemas = {schema["$id"]: schema for schema in (json.loads(file.read_text()) for file in files)}
    registry = Registry().with_resources((url, Resource.from_contents(schema)) for url, schema in schemas.items())

    def validate(value, url):
        checker = Draft202012Validator.FORMAT_CHECKER
        Draft202012Validator({"$ref": url}, registry=registry, format_checker=checker).validate(value)

    shop.write("rates.csv", "code,rate\nEUR,1.1\n")
    shop.model("rates", "FROM read_csv('rates.csv')")
    shop.model("constant", "SELECT 1 AS one")
    shop.model("teams", "SELECT DISTINCT name FROM gold.pay", materialized="view")
    shop.run()
    hold_and_fail(shop)
    seen = set()
    for event in take_events(shop):
        validate(event, event["schemaURL"])
        validate(event, event["schemaURL"].split("#")[0])
        for name, facet in facets_in(event):
            validate(facet, facet["_schemaURL"])
            assert name in schemas[facet["_schemaURL"].split("#")[0]]["properties"]
            seen.add(name)
    assert seen == {
        *(
            "parent",
            "tags",
            "errorMessage",
            "jobType",
            "sql",
            "symlinks",
            "schema",
            "datasetType",
            "storage",
            "version",
        ),
        *("ownership", "documentation", "columnLineage", "dataQualityMetrics", "dataQualityAssertions"),
        "outputStatistics",
    }


def test_a_server_gets_the_same_events_as_the_file(shop, receiver):
    shop.configure(lineage={"file": "out/events.jsonl", "url": receiver.url(""), "api_key": "${LINEAGE_KEY}"})
    assert "warning" not in shop.tarn("run", env={"LINEAGE_KEY": "sesame"}).stderr
    events = take_events(shop)
    assert receiver.taken("/api/v1/lineage") == events
    assert {post.headers["Authorization"] for post in receiver.posts} == {"Bearer sesame"}
    assert {event["job"]["namespace"] for event in events} == {"shop"}
    assert "sesame" not in json.dumps(events)


@pytest.mark.parametrize(("status", "posts", "lost"), [(HANG, 1, 10), (503, 1, 10), (422, 10, 1)])
def test_a_failing_server_costs_a_warning_and_at_most_one_wait(shop, receiver, status, posts, lost):
    shop.configure(lineage={"url": receiver.url("/events?token=sesame")})
    receiver.statuses = [status]
    stderr = shop.tarn("run").stderr
    assert f"did not take {lost} of 10 events" in stderr
    assert "sesame" not in stderr
    assert [post.path for post in receiver.posts] == ["/events?token=sesame"] * posts


def test_a_file_that_cannot_be_written_costs_a_warning(shop):
    shop.write("out", "in the way")
    assert "warning: OpenLineage: cannot" in shop.tarn("run").stderr


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"namespace": "acme"}, "needs a `file`, a `url` or both"),
        ({"url": "user:sesame@127.0.0.1"}, "must start with http://"),
        ({"file": "events.jsonl", "api_key": "sesame"}, "`api_key` is for a `url`"),
        ({"flie": "events.jsonl"}, "did you mean `file`?"),
    ],
)
def test_a_wrong_section_is_refused(project, section, message):
    project.configure(lineage=section)
    stderr = project.tarn("validate", expect=2).stderr
    assert message in stderr
    assert "tarn.yml:" in stderr
    assert "sesame" not in stderr
