"""`tarn docs` writes, and each publish refreshes, a page for every dataset."""

import json
import shutil
from contextlib import suppress

import pyarrow as pa
import pytest

from bench.servers import wait_until
from harness.debezium import delete, insert, update
from harness.foreign import append, create_table
from harness.governed import ANALYST, EVERYTHING, PII, SECRETS, make_customers, write_policy
from harness.leaks import find_leaks
from harness.live import Served
from harness.upkeep import erase

ORDERS = [
    {"id": id, "amount": 10 * id, "country": "DE" if id % 4 else "FR", "note": None if id % 2 else f"note {id}"}
    for id in range(1, 9)
]


def page(project, table, folder="lake/docs"):
    return (project.root / folder / f"{table}.md").read_text()


def stamps(project):
    return {file.name: file.stat().st_mtime_ns for file in project.root.glob("lake/docs/*")}


def rewritten_by(project, *args, expect=0):
    before = stamps(project)
    project.tarn(*args, expect=expect)
    return {name.removesuffix(".md") for name, stamp in stamps(project).items() if before.get(name) != stamp}


def printed(project, table, *args):
    return json.loads(project.tarn("docs", table, "--print", "--json", *args).stdout)


def profile(project, table, *args):
    return {row["column"]: row for row in printed(project, table, *args)["profile"]}


def stored_text(project):
    files = [*project.root.glob("lake/docs/*"), *project.root.glob(".tarn/profiles/*")]
    return "".join(file.read_text() for file in files)


@pytest.fixture
def shop(project):
    project.configure(exposures=[{"name": "board", "type": "dashboard", "depends_on": ["gold.top"]}])
    checks = ["min(amount) > 0", "row_count > 0"]
    project.table("orders", "debezium", key=["id"], history=True, owner="sales", description="Orders.", checks=checks)
    project.table("other")
    project.model("revenue", "SELECT country, sum(amount) AS total FROM silver.orders GROUP BY country")
    project.model("top", "SELECT max(total) AS most FROM gold.revenue", materialized="view")
    project.land("orders", *(insert(row, row["id"]) for row in ORDERS))
    project.land("other", {"n": 1})
    project.run()
    return project


def test_a_run_writes_a_page_for_every_dataset(shop):
    datasets = ["gold.revenue", "gold.top", "silver.orders", "silver.orders_history", "silver.other"]
    assert sorted(stamps(shop)) == sorted(f"{name}.md" for name in [*datasets, "index"])
    assert all(f"]({name}.md)" in page(shop, "index") for name in datasets)
    orders = page(shop, "silver.orders")
    for sentence in [
        "This table has the current row for each `id`. Its owner is `sales`.",
        "tarn loads it from the Debezium change files at `landing/orders`, by way of `bronze.orders`.",
        "UTC, and has 8 rows.",
        "it was first published, with 8 rows.",
        "| `amount` | `long` | none | 8 | 10 to 80 |",
        "| `country` | `string` | none | 2 | `DE` (75%) and `FR` (25%) |",
        "| `note` | `string` | 4 (50%) | 4 |  |",
        "It has 2 checks, and none failed when they last ran.",
        "It feeds `gold.revenue`.",
        "Through other models, it feeds `gold.top`.",
        "The dashboard `board` reads it through `gold.top`.",
    ]:
        assert sentence in orders
    assert "It is made from `gold.revenue`." in page(shop, "gold.top")


def test_a_publish_refreshes_the_pages_of_what_it_changed(shop):
    shop.land("orders", update(ORDERS[0] | {"amount": 15, "gift": True}, 20), delete({"id": 8}, 21))

    assert rewritten_by(shop, "plan") == set()
    assert rewritten_by(shop, "run") == {"silver.orders", "silver.orders_history", "gold.revenue"}
    assert rewritten_by(shop, "run") == set()

    orders = page(shop, "silver.orders")
    assert "1 row was written and 2 replaced or deleted, which left 7. The column `gift` was added." in orders
    assert "| `amount` | `long` | none | 7 | 15 to 70 |" in orders


def test_holds_and_repairs_refresh_a_page(shop):
    shop.land("orders", insert({"id": 9, "amount": -777, "country": "DE"}, 30))
    assert "silver.orders" in rewritten_by(shop, "run", expect=3)
    held = page(shop, "silver.orders")
    assert "Newer rows are held back" in held
    assert "`min(amount) > 0` did not pass" in held
    assert "-777" not in held
    assert rewritten_by(shop, "run", expect=3) == set()
    assert rewritten_by(shop, "publish", "orders", "--reason", "a refund", "--dry-run") == set()

    shop.tarn("publish", "orders", "--reason", "a refund")
    assert "-777 to 80" in page(shop, "silver.orders")
    assert "held back" not in page(shop, "silver.orders")
    shop.tarn("rollback", "orders")
    assert "10 to 80" in page(shop, "silver.orders")
    assert "It is paused" in page(shop, "silver.orders")
    shop.tarn("resume", "orders")
    assert "paused" not in page(shop, "silver.orders")


def test_an_external_table_is_followed(project):
    table = create_table(project, "marts.scores", pa.schema([("score", pa.int64())]))
    append(table, score=[1, 2])
    project.write("tables/scores.yml", "external: marts.scores\nchecks: [row_count > 0]\n")
    project.run()
    assert "Another engine writes this table." in page(project, "marts.scores")
    append(table, score=[9])

    assert rewritten_by(project, "run") == {"marts.scores"}
    assert "1 to 9" in page(project, "marts.scores")


def test_only_files_that_tarn_wrote_are_replaced_or_removed(project):
    project.configure(docs={"location": "wiki", "refresh": "manual"})
    for name in ("a", "b", "c"):
        project.table(name)
        project.land(name, {"n": 1})
    mine = [project.write(f"wiki/{name}.md", "# Mine\n") for name in ("notes", "silver.a")]
    project.run()
    assert sorted((project.root / "wiki").iterdir()) == mine

    assert "silver.a.md is not a page that tarn wrote" in project.tarn("docs", expect=1).stderr
    (project.root / "tables/a.yml").unlink()
    (project.root / "tables/b.yml").unlink()
    result = json.loads(project.tarn("docs", "--json").stdout)

    wiki = f"file://{project.root}/wiki"
    assert result == {
        "index": f"{wiki}/index.md",
        "pages": [{"table": "silver.c", "location": f"{wiki}/silver.c.md"}],
        "removed": [f"{wiki}/silver.b.md"],
    }
    assert [file.read_text() for file in mine] == ["# Mine\n"] * 2


def test_a_page_that_cannot_be_written_is_a_warning(project):
    project.table("t", key=["n"])
    project.land("t", {"n": 1})
    project.write("lake/docs", "in the way")

    assert "warning: the datasets' pages are not written" in project.tarn("run").stderr
    assert project.value("SELECT n FROM silver.t") == 1
    erase(project, "n = 1", table="t")


def test_wrong_usage_is_refused(shop):
    assert "did you mean `silver.orders`?" in shop.tarn("docs", "order", expect=2).stderr
    assert "did you mean `silver.orders`?" in shop.tarn("docs", "order", "--print", expect=2).stderr
    assert "one page is printed at a time" in shop.tarn("docs", "--print", expect=2).stderr
    assert rewritten_by(shop, "docs", "revenue") == {"gold.revenue"}
    shop.configure(docs={"refresh": "never"})
    assert "tarn.yml:3" in shop.tarn("validate", expect=2).stderr
    shop.configure(docs={"location": "lake/silver/pages"})
    assert "among the tables of silver" in shop.tarn("validate", expect=2).stderr
    shop.configure(docs={"location": "landing/orders"})
    assert "tables/orders.yml" in shop.tarn("validate", expect=2).stderr


def test_users_text_stays_text(project):
    hostile = "<script>x</script> | [a](b) `c`\n# *d*"
    project.table("t", description=hostile, owner=hostile, schema=[{"name": "v", "description": hostile}])
    project.land("t", *[{"v": hostile, "<b>|`": 1}] * 2)
    project.run()

    for text in (page(project, "silver.t"), page(project, "index")):
        body = text.partition("\n")[2]
        assert "&lt;script&gt;x&lt;/script&gt; \\| \\[a\\](b) \\`c\\` \\# \\*d\\*" in body
        assert "<" not in body
        assert "[a](b)" not in body
        assert "\n# *" not in body
        assert len({line.replace("\\|", "").count("|") for line in body.splitlines() if line.startswith("|")}) == 1


def test_protected_columns_have_no_values_anywhere(project):
    schema = [
        {"name": "token", "type": "string", "pii": "tokenize"},
        {"name": "tagged", "type": "string", "tags": PII},
        {"name": "classed", "type": "long", "tags": {"classification": "restricted"}},
        {"name": "open", "type": "string", "tags": {"confidentiality": "public"}},
    ]
    row = {"token": "tee", "tagged": "Taggart", "classed": 7654321, "masked": "Maskelyne", "open": "Oppen"}
    project.table("t", schema=schema)
    project.model("m", "SELECT 'x' || token AS a, tagged || '!' AS b, classed + 1 AS c, masked, open FROM silver.t")
    project.model("later", "FROM gold.m")
    project.land("t", row, row, row | {"tagged": None})
    project.run()
    assert "Maskelyne" in page(project, "gold.later")

    write_policy(project, {"reads_nothing": {"hide": ["silver.t.masked"]}})
    project.run()

    stored = stored_text(project)
    assert [word for word in ("tk1_", "Taggart", "765432", "Maskelyne", "Oppen") if word in stored] == ["Oppen"]
    assert (7654321).to_bytes(8, "little").hex() not in stored
    assert [name for name, row in profile(project, "later").items() if not row["protected"]] == ["open"]
    assert "| `tagged` | `string` | 1 (33%) |  | protected |" in page(project, "silver.t")


def test_personal_data_in_an_untagged_column_is_no_common_value(project):
    project.table("t")
    project.land("t", *[{"note": "ask ann@corp.example", "town": "Oslo"}] * 4)
    project.run()

    assert "Oslo" in stored_text(project)
    assert "ann@" not in stored_text(project)


def test_an_outdated_page_that_cannot_be_replaced_is_removed(project):
    for name in ("broken", "sound"):
        project.table(name)
        project.land(name, *[{"v": f"{name} value"}] * 2)
    project.run()
    assert "broken value" in stored_text(project)
    for file in project.root.glob("lake/silver/broken/metadata/*.json*"):
        file.unlink()
    write_policy(project, {"reader": {"hide": ["silver.broken.v"]}})

    assert "the page of silver.broken is not written" in project.tarn("run", "--select", "sound").stderr

    assert "broken value" not in stored_text(project)
    assert "sound value" in stored_text(project)
    assert rewritten_by(project, "run", "--select", "sound") == set()


def test_a_column_that_starts_to_order_rows_protects_their_times(project):
    schema = [{"name": "born", "type": "timestamptz", "tags": PII}]
    project.table("other")
    project.table("t", key=["id"], schema=schema)
    project.land("t", {"id": 1, "born": "1971-02-03T04:05:06Z"})
    project.run()
    project.table("t", key=["id"], schema=schema, sequence_by=["born"])
    project.run("--select", "other")

    assert "`_position` and `_event_time` are protected" in page(project, "silver.t")


def test_deleted_rows_leave_the_sample_of_a_large_file(project):
    project.configure(upkeep="manual")
    project.table("t", "debezium", key=["id"])
    project.land("t", *(insert({"id": id, "kind": "stays" if id % 4 else "goes"}, id + 1) for id in range(12_000)))
    project.run()
    assert "`goes`" in page(project, "silver.t")
    project.land("t", delete({"id": 0}, 20_000))
    project.run()
    added = (insert({"id": -id, "kind": "comes"}, 40_000 + id) for id in range(1, 1001))
    project.land("t", *(delete({"id": id}, 20_000 + id) for id in range(4, 12_000, 4)), *added)
    project.run()

    assert "`stays` (90%) and `comes` (10%) |" in page(project, "silver.t")
    assert "goes" not in stored_text(project)


@pytest.mark.parametrize("refresh", ["publish", "manual"])
def test_an_erasure_reaches_pages_and_samples(project, refresh):
    project.configure(docs={"refresh": refresh})
    project.table("people", key=["id"], history=True)
    project.model("copied", "SELECT town, pay FROM silver.people")
    ann = {"id": 7340032918273645, "town": "Zettergrenby", "pay": 918273645546}
    project.land("people", ann, *({"id": id, "town": "Common", "pay": id} for id in range(5)))
    project.run()
    project.tarn("docs")
    assert {"lake/docs/gold.copied.md", ".tarn/profiles/silver.people.json"} <= find_leaks(project, ann.values())[
        ann["town"]
    ]

    erase(project, f"id = {ann['id']}")

    assert find_leaks(project, ann.values()) == {}
    assert "| `pay` | `long` | none | 5 | 0 to 4 |" in page(project, "gold.copied")


def test_a_role_gets_only_what_it_could_query(project):
    make_customers(project, checks=["missing_count(ssn) = 0"])
    project.model("payroll", "SELECT id FROM silver.customers", description="Of silver.customers.")
    project.run()
    masked = {key: ANALYST[key] for key in ("hide", "masks")} | {"read": ["silver.*"]}
    filtered = ANALYST | {"read": ["silver.*"]}
    write_policy(project, {"filtered": filtered, "masked": masked, "pay": {"read": ["gold.*"]}, "auditor": EVERYTHING})
    project.tarn("sql", "--as", "masked", "SELECT id FROM silver.customers", env={"TARN_ACTOR": "a-dashboard"})

    for role in ("filtered", "masked"):
        text = json.dumps(printed(project, "customers", "--as", role))
        assert [word for word in (*SECRETS, "ssn", "payroll", "bronze", "auditor", "a-dashboard") if word in text] == []
    under_filter = printed(project, "customers", "--as", "filtered")
    assert under_filter["profile"] == []
    assert "3 rows" not in under_filter["markdown"]
    assert "The role `filtered` may read some of its rows" in under_filter["markdown"]
    columns = profile(project, "customers", "--as", "masked")
    assert (columns["id"]["max"], columns["born"]["max"], columns["born"]["nulls"]) == ("3", None, None)
    assert "customers" not in json.dumps(printed(project, "payroll", "--as", "pay"))
    assert "no such table, or you may not" in project.tarn("docs", "customers", "--as", "pay", expect=1).stderr

    audited = project.tarn("docs", "customers", "--as", "auditor").stdout
    for text in ("`a-dashboard` read it once", "The role `masked`", "`missing_count(ssn) = 0`", "`gold.payroll`"):
        assert text in audited
    assert project.value("SELECT count(*) FROM ops.audit WHERE action = 'profile' AND role = 'masked'") == 2


def test_a_large_table_is_sampled_once(project):
    rows = 200_000
    project.configure(upkeep="manual")
    project.table("big", key=["id"])
    tiers = ["gold"] * (rows // 4) + ["basic"] * (3 * rows // 4)
    scores = [None if id % 10 == 0 else id % 1000 for id in range(rows)]
    project.land_parquet("big", {"id": range(rows), "tier": tiers, "score": scores})
    project.run()
    columns = profile(project, "big")
    assert [columns["score"][key] for key in ("nulls", "min", "max", "exact")] == [rows // 10, "1", "999", True]
    assert {one["value"]: round(one["share"], 2) for one in columns["tier"]["common"]} == {"basic": 0.75, "gold": 0.25}
    assert columns["id"]["sampled"]
    assert "estimates from a sample of" in page(project, "silver.big")

    # The merge finds its keys by bounds, so only a profile would open the old files.
    old = {file: file.read_bytes() for file in project.root.glob("lake/silver/big/data/*.parquet")}
    for file, content in old.items():
        file.write_bytes(bytes(len(content)))
    project.land("big", {"id": rows + 1, "tier": "new", "score": 5000})
    assert "no profile" not in project.tarn("run").stderr
    assert "| 1 to 5000 |" in page(project, "silver.big")
    assert "`new` (under 1%)" in page(project, "silver.big")
    shutil.rmtree(project.root / ".tarn/profiles")
    assert "the page of silver.big has no profile" in project.tarn("docs", expect=1).stderr
    assert profile(project, "big") == {}

    for file, content in old.items():
        file.write_bytes(content)
    project.write(".tarn/profiles/silver.big.json", '{"torn')
    project.land("big", {"id": 5, "tier": "gold", "score": 5})
    project.run()
    assert "| about 1 to 5000 |" in page(project, "silver.big")


def test_a_server_refreshes_pages(shop):
    def are_refreshed():
        with suppress(FileNotFoundError):  # while one is being replaced
            return "10 to 900" in page(shop, "silver.orders") and "120 to 1140" in page(shop, "gold.revenue")

    shop.configure(server={"file_interval": "100ms", "model_interval": "100ms"})
    with Served(shop):
        shop.land("orders", insert({"id": 9, "amount": 900, "country": "DE"}, 30))
        wait_until(are_refreshed, "both pages")
