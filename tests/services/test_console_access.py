"""The console's files, signing in, its guards, and repairs over the API."""

import re
import ssl
import time
from contextlib import closing

import pyarrow as pa
import pytest

from bench.servers import wait_until
from harness.foreign import open_catalog
from harness.governed import ANALYST, EVERYTHING, SECRETS, Gateway, make_customers, write_policy
from harness.live import Served
from harness.oidc import FakeIssuer, make_certificate

TABLE = "silver.customers"
ON_CALL = EVERYTHING | {"operate": ["*"]}
BAD_ROW = {"id": 4, "name": "Dagny", "email": None, "country": "US"}


@pytest.fixture
def shop(project):
    make_customers(project, checks=["missing_count(email) = 0"])
    project.model("payroll", "SELECT count(*) AS people FROM silver.customers")
    project.run()
    write_policy(project, {"analyst": ANALYST | {"groups": ["analytics"]}, "on_call": ON_CALL})
    return project


def cookie_of(answer):
    return answer.headers["Set-Cookie"].partition(";")[0]


def sign_in(gateway, token, **headers):
    return gateway.call(None, "POST", "/api/session", {"token": gateway.secrets.get(token, token)}, **headers)


def next_link(gateway):
    return gateway.process.stdout.readline().split()[-1].removeprefix(gateway.url)


def repair(gateway, who, action, **body):
    return gateway.call(who, "POST", f"/api/repairs/{action}", {"table": TABLE, **body})


def choices(gateway, who, table=TABLE):
    return gateway.ok(who, "GET", f"/api/repairs?table={table}")["actions"]


def statuses(answer):
    assert answer.status == 200, answer
    return {step["table"]: step["status"] for step in answer.json["steps"]}


def test_the_page_is_at_every_address_that_no_route_has(shop):
    with Gateway(shop) as gateway:
        page = gateway.call(None, "GET", "/")
        assert (page.status, page.headers["Content-Type"]) == (200, "text/html; charset=utf-8")
        assert gateway.call(None, "GET", "/tables/silver.customers?tab=schema").content == page.content
        policy = dict(part.split(" ", 1) for part in page.headers["Content-Security-Policy"].split("; "))
        assert (policy["default-src"], policy["script-src"], policy["frame-ancestors"]) == (
            "'none'",
            "'self'",
            "'none'",
        )

        scripts = re.findall(r'<script[^>]* src="(/assets/[^"]+)"', page.content.decode())
        script = gateway.call(None, "GET", scripts[0])
        assert script.headers["Content-Type"].startswith("text/javascript")
        assert script.headers.get_all("Cache-Control") == ["max-age=31536000, immutable"]
        others = {"/assets/gone.js": 404, "/healthz/x": 404, "/v1/config": 401, "/api/tables": 401}
        assert {path: gateway.call(None, "GET", path).status for path in others} == others
        assert gateway.health()["status"] == "ok"


def test_a_session_has_its_credentials_rights_until_either_ends(shop):
    with Gateway(shop, "analyst") as gateway:
        assert gateway.call(None, "GET", "/api/session").status == 401
        assert sign_in(gateway, "tarn_wrong").status == 401
        first = sign_in(gateway, "analyst")
        assert first.json == {"name": "analyst", "roles": ["analyst"], "local": False, "project": "shop"}
        assert first.headers["Set-Cookie"].endswith("; Max-Age=43200; HttpOnly; SameSite=Strict")
        one, other = cookie_of(first), cookie_of(sign_in(gateway, "analyst"))
        rows = gateway.call(None, "POST", "/api/sql", f"SELECT email FROM {TABLE}", Cookie=f"theme=dark; {one}")
        assert rows.json == [{"email": None}] * 2

        assert "Max-Age=0" in gateway.call(None, "DELETE", "/api/session", Cookie=one).headers["Set-Cookie"]
        assert gateway.call(None, "GET", "/api/session", Cookie=one).status == 401
        gateway.change_policy({"analyst": EVERYTHING})
        assert len(gateway.call(None, "POST", "/api/sql", f"FROM {TABLE}", Cookie=other).json) == 3
        shop.tarn("credential", "revoke", "analyst")
        assert "revoked" in gateway.call(None, "GET", "/api/session", Cookie=other).message
        gateway.stop()
    assert shop.rows("SELECT DISTINCT actor, via FROM ops.audit WHERE action IN ('sign in', 'read')") == [
        ("analyst", "console")
    ]


def test_a_providers_token_signs_in_and_the_cookie_is_secure_under_tls(shop, tmp_path):
    certificate, key = make_certificate(tmp_path)
    with FakeIssuer(tmp_path) as issuer:
        tls = {"certificate": str(certificate), "key": str(key)}
        shop.configure(server={"oidc": {"issuer": issuer.issuer, "audience": issuer.audience}, "tls": tls})
        with Gateway(shop, tls=ssl.create_default_context(cafile=certificate)) as gateway:
            assert gateway.ok(None, "GET", "/api/session/methods")["oidc"]
            assert sign_in(gateway, issuer.sign(issuer.claims("ana", exp=int(time.time()) - 60))).status == 401
            answer = sign_in(gateway, issuer.sign(issuer.claims("ana", groups=["analytics"])))
            assert answer.headers["Set-Cookie"].endswith("; Secure")
            me = gateway.call(None, "GET", "/api/session", Cookie=cookie_of(answer)).json
            assert (me["name"], me["roles"]) == ("oidc:ana", ["analyst"])


def test_the_printed_link_works_once_and_needs_no_policy(shop):
    (shop.root / "policies.yml").unlink()
    shop.env["TARN_ACTOR"] = "lou"
    with Gateway(shop) as gateway:
        link = next_link(gateway)
        cookie = cookie_of(gateway.call(None, "GET", link))
        for spent in (link, "/api/session/link"):
            again = gateway.call(None, "GET", spent)
            assert (again.headers["Location"], again.headers["Set-Cookie"]) == ("/?link=spent", None)
        assert gateway.call(None, "GET", next_link(gateway)).headers["Location"] == "/"

        assert gateway.call(None, "GET", "/api/session", Cookie=cookie).json["local"]
        query = f"SELECT count(email) AS emails, (SELECT count(*) > 0 FROM ops.runs) AS ran FROM {TABLE}"
        assert gateway.call(None, "POST", "/api/sql", query, Cookie=cookie).json == [{"emails": 3, "ran": True}]
        assert gateway.call(None, "POST", "/api/repairs/pause", {"table": TABLE}, Cookie=cookie).status == 200
    assert shop.rows("SELECT actor, role FROM ops.audit WHERE action = 'pause'") == [("lou", "local-user")]


def test_a_server_behind_a_proxy_prints_no_link(shop):
    with Served(shop, "--allow-plaintext") as served:
        assert served.get("/api/session/methods") == (200, '{"local_link":false,"oidc":false,"oidc_redirect":false}\n')
        served.stop()
        assert served.process.stdout.read() == ""


def test_other_sites_pages_and_other_hosts_names_are_refused(shop):
    with Gateway(shop, "on_call") as gateway:
        cookie = cookie_of(sign_in(gateway, "on_call"))

        def status(**headers):
            return gateway.call(None, "POST", "/api/sql", "SELECT 1", Cookie=cookie, **headers).status

        assert status(Origin=gateway.url) == status(Sec_Fetch_Site="same-origin") == 200
        for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec_Fetch_Site": "same-site"}):
            assert status(**headers) == sign_in(gateway, "on_call", **headers).status == 403
            assert gateway.call(None, "DELETE", "/api/session", Cookie=cookie, **headers).status == 403

        host = f"other.example:{gateway.port}"
        assert status(Host=host) == 403
        for path in ("/", next_link(gateway)):
            assert gateway.call("on_call", "GET", path, Host=host).status == 403
        assert [gateway.call(who, "GET", "/metrics", Host=host).status for who in (None, "on_call")] == [401, 200]
        assert gateway.call(None, "GET", "/healthz", Host=host).status == 200
        assert gateway.call("on_call", "POST", "/api/sql", "SELECT 1", Host=host).status == 200


def test_each_repair_is_previewed_made_and_audited(shop):
    bad = shop.land("customers", BAD_ROW)
    shop.run(expect=3)
    count = f"SELECT count(*) FROM {TABLE}"
    with Gateway(shop, "on_call") as gateway:

        def make(action, **body):
            before = gateway.sql("on_call", count), choices(gateway, "on_call")
            preview = repair(gateway, "on_call", action, dry_run=True, **body)
            assert (gateway.sql("on_call", count), choices(gateway, "on_call")) == before
            made = repair(gateway, "on_call", action, reason=f"to {action}", **body)
            assert preview.json["run_id"] is None, preview
            assert statuses(preview)[TABLE] == statuses(made)[TABLE]
            assert made.json["status"] == "ok", made
            return made.json["steps"][0]

        assert choices(gateway, "on_call", "bronze.customers") == ["publish", "retract", "rollback", "pause"]
        [check] = [check for check in make("publish")["checks"] if check["outcome"] == "fail"]
        assert (check["overruled"], check["detail"]) == (True, "1 of 1 new row")
        assert gateway.sql("on_call", "FROM gold.payroll") == [(4,)]
        make("rollback")
        assert gateway.sql("on_call", count) == [(3,)]
        assert make("retract", file=bad)["table"] == "bronze.customers"
        make("resume")
        make("pause")
        assert choices(gateway, "on_call")[-1] == "resume"
    assert shop.rows("SELECT action, actor, role, via FROM ops.audit WHERE reason LIKE 'to %' ORDER BY acted_at") == [
        (action, "on_call", "on_call", "http") for action in ("publish", "rollback", "retract", "resume", "pause")
    ]
    assert shop.value("SELECT count(*) FROM ops.audit WHERE action = 'publish'") == 1


def test_replay_takes_the_rows_that_a_mended_contract_allows(shop):
    def allow(*sizes):
        shop.table("shirts", schema=[{"name": "size", "type": "string", "constraints": {"one_of": list(sizes)}}])

    allow("S")
    shop.land("shirts", {"size": "S"}, {"size": "M"})
    shop.run()
    allow("S", "M")
    with Gateway(shop, "on_call") as gateway:
        for is_preview, rows in ((True, 1), (False, 2)):
            answer = repair(gateway, "on_call", "replay", table="quarantine.shirts", column="size", dry_run=is_preview)
            assert answer.json["steps"][0]["rows_written"] == 1
            assert len(gateway.sql("on_call", "FROM silver.shirts")) == rows


def test_a_repair_that_is_not_allowed_or_makes_no_sense_changes_nothing(shop):
    with Gateway(shop, "analyst", "on_call") as gateway:
        assert choices(gateway, "analyst") == []
        for action in ("publish", "retract", "replay", "rollback", "pause", "resume"):
            assert repair(gateway, "analyst", action, dry_run=True).status == 403
        for action, body, words in (
            ("pause", {"dryrun": True}, "takes no"),
            ("publish", {}, "`reason` is empty"),
            ("publish", {"reason": "why not"}, "no gate holds"),
            ("retract", {}, "which input"),
            ("retract", {"file": "gone.json"}, "no row of customers"),
            ("replay", {"table": "gold.payroll"}, "no input of its own"),
            ("rollback", {"table": "ops.runs"}, "permission denied"),
            ("erase", {}, "there is no repair"),
        ):
            assert words in repair(gateway, "on_call", action, **body).message
    assert shop.rows("FROM ops.audit WHERE action NOT IN ('denied', 'credential create')") == []


def test_a_report_tells_nothing_that_the_role_could_not_read(shop):
    write_policy(shop, {"masked": ANALYST | {"read": [TABLE], "operate": [TABLE]}, "blind": {"operate": [TABLE]}})
    shop.land("customers", BAD_ROW)
    shop.run(expect=3)
    with Gateway(shop, "masked", "blind") as gateway:
        for who in ("masked", "blind"):
            answer = repair(gateway, who, "publish", dry_run=True)
            [step] = answer.json["steps"]
            assert (step["table"], step["status"], step["rows_written"]) == (TABLE, "done", None)
            assert step["checks"] == []
            assert not any(word.encode() in answer.content for word in [*SECRETS, "Dagny", "payroll"])
            refusal = repair(gateway, who, "retract", file="gone.json")
            assert (refusal.status, "bronze" in refusal.message) == (400, False)


def test_a_preview_names_no_hidden_column_and_counts_no_closed_rows(shop):
    grants = {"read": [TABLE, "bronze.customers"], "operate": [TABLE]}
    write_policy(shop, {"hidden": grants | {"hide": [f"{TABLE}.email"]}, "clear": grants})
    bad = shop.land("customers", BAD_ROW)
    shop.run(expect=3)
    with Gateway(shop, "hidden", "clear") as gateway:
        assert b"email" not in repair(gateway, "hidden", "publish", dry_run=True).content
        assert b"email" in repair(gateway, "clear", "publish", dry_run=True).content
        hidden, clear = (
            repair(gateway, who, "retract", file=bad, dry_run=True).json["steps"][0] for who in ("hidden", "clear")
        )
        assert (hidden["rows_deleted"], clear["rows_deleted"]) == (None, 1)
        assert (clear["rows_quarantined"], clear["notes"]) == (None, [])


def test_a_models_error_quotes_no_cell_of_an_input_that_it_has_gained(shop):
    shop.table("shirts")
    shop.land("shirts", {"size": 1})
    shop.model("sizes", "SELECT size FROM silver.shirts")
    shop.run()
    second = shop.land("shirts", {"size": 2})
    shop.run()
    shop.model("sizes", f"SELECT size + ssn::BIGINT AS size FROM silver.shirts, {TABLE}")
    write_policy(shop, {"tailor": {"read": ["*.shirts", "gold.sizes"], "operate": ["silver.shirts"]}})
    with Gateway(shop, "tailor") as gateway:
        answer = repair(gateway, "tailor", "retract", table="silver.shirts", file=second, dry_run=True)
        assert statuses(answer)["gold.sizes"] == "failed"
        assert b"078-05" not in answer.content


def test_a_pause_works_on_a_busy_server_and_beside_a_model_that_has_lost_its_input(shop):
    shop.configure(server={"limits": {"queries": 1}})
    catalog = open_catalog(shop)
    catalog.create_namespace("crm")
    catalog.create_table("crm.leads", pa.schema([("id", pa.int64())]))
    shop.model("secret", "FROM crm.leads")
    write_policy(shop, {"on_call": {"read": ["*.customers"], "operate": [TABLE]}})
    with Gateway(shop, "on_call") as gateway:
        catalog.drop_table("crm.leads")
        message = repair(gateway, "on_call", "rollback", dry_run=True).message
        assert [word for word in ("tarn validate", "secret", "leads") if word in message] == ["tarn validate"]

        with closing(gateway.connection()) as busy:
            headers = {"Authorization": f"Bearer {gateway.secrets['on_call']}"}
            busy.request("POST", "/api/sql", "FROM range(1_000_000_000_000)", headers)
            with closing(busy.getresponse()):
                assert repair(gateway, "on_call", "rollback", dry_run=True).status == 429
                for is_preview, offered in ((True, "pause"), (False, "resume")):
                    assert list(statuses(repair(gateway, "on_call", "pause", dry_run=is_preview))) == [TABLE]
                    assert choices(gateway, "on_call")[-1] == offered
    assert shop.rows("SELECT actor FROM ops.audit WHERE action = 'pause'") == [("on_call",)]


def test_no_credential_or_policy_can_name_the_links_role(shop):
    assert shop.tarn("credential", "create", "lou", "--role", "local-user", expect=2).stdout == ""
    write_policy(shop, {"local-user": {"groups": ["analytics"]}})
    assert "a role's name must be" in shop.tarn("validate", expect=2).stderr


def test_the_demo_has_an_incident_to_end_and_a_day_that_is_held(project):
    (project.root / "tarn.yml").unlink()
    project.tarn("init", "--demo")
    project.append("tarn.yml", "server: {file_interval: 1s}\n")
    project.run()
    [incident] = project.status()["incidents"]["open"]
    assert incident["table"] == "silver.shipments"
    with Gateway(project, "analyst", "on_call") as gateway:
        assert gateway.sql("analyst", "SELECT DISTINCT email FROM silver.customers") == [("***@example.com",)]
        overview = gateway.ok("on_call", "GET", "/api/overview?days=30")
        assert [point["small_file_ratio"] for point in overview["storage"]["history"][:7]] == [1] * 7
        assert [table["table"] for table in overview["lag"]] == [
            "bronze.shipments",
            "bronze.orders",
            "bronze.customers",
        ]
        answer = repair(gateway, "on_call", "retract", table="silver.shipments", file="2025-06-15-northline.csv")
        assert answer.json["status"] == "ok", answer
        wait_until(lambda: project.status()["incidents"]["open"] == [], "the incident's end")
        [later] = project.root.glob("later/shipments/*")
        later.rename(project.root / "landing/shipments" / later.name)
        wait_until(lambda: "publish" in choices(gateway, "on_call", "silver.shipments"), "the hold")
        assert gateway.sql("on_call", "SELECT count(depot) FROM bronze.shipments") == [(40,)]
