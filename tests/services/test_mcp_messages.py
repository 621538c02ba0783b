"""The Model Context Protocol's messages, as no well-behaved client sends them."""

import json
import subprocess

import pytest

from harness.governed import EVERYTHING, Gateway, write_policy

LATEST = "2026-07-28"
VERSION = "io.modelcontextprotocol/protocolVersion"
META = {VERSION: LATEST, "io.modelcontextprotocol/clientCapabilities": {}}


@pytest.fixture
def lake(project):
    write_policy(project, {"admin": EVERYTHING})
    return project


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def query(sql, id=1, **params):
    return request("tools/call", id, name="query", arguments={"sql": sql}, **params)


def exchange(project, *messages):
    lines = [message if isinstance(message, str) else json.dumps(message) for message in messages]
    output = project.tarn("mcp", "--as", "admin", stdin="\n".join(lines)).stdout
    return [json.loads(line) for line in output.splitlines()]


def test_it_needs_a_role_of_the_policy(lake):
    assert "--as" in lake.tarn("mcp", expect=2).stderr
    assert "admin" in lake.tarn("mcp", "--as", "admni", expect=2).stderr
    lake.tarn("mcp", "--as", "local-user", expect=2)


def test_each_bad_message_gets_its_error_and_the_next_is_served(lake):
    cases = [
        ("{not json", -32700, None),
        ("[" * 100_000, -32700, None),
        (json.dumps(query("x" * 2**20)), -32600, None),
        ("7", -32600, None),
        ({"id": 3, "method": "ping"}, -32600, 3),
        ({"jsonrpc": "2.0", "id": None, "method": "ping"}, -32600, None),
        (request("resources/list", "a"), -32601, "a"),
        (request("initialize"), -32602, 1),
        (request("tools/list", cursor="2"), -32602, 1),
        (request("server/discover"), -32602, 1),
        (request("tools/list", _meta={VERSION: LATEST}), -32602, 1),
        (request("ping", _meta=META), -32601, 1),
        (request("tools/list", _meta=META | {VERSION: "2099-01-01"}), -32022, 1),
        ("[]", -32600, None),
        (request("tools/call", name="query", arguments=[]), -32602, 1),
        (request("tools/call", name="drop_everything"), -32602, 1),
    ]
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    *errors, last = exchange(lake, *(message for message, _, _ in cases), "", notification, query("SELECT 1 AS one"))
    assert [(error["error"]["code"], error.get("id")) for error in errors] == [case[1:] for case in cases]
    assert errors[12]["error"]["data"]["supported"][0] == LATEST
    assert last["result"]["structuredContent"]["rows"] == [{"one": 1}]


def test_an_older_client_gets_its_own_revision_and_may_send_a_batch(lake):
    asked = ["2024-11-05", "2025-03-26", "2025-06-18", "1999-01-01"]
    *greetings, batch = exchange(
        lake,
        *(request("initialize", protocolVersion=version) for version in asked),
        [request("ping", 1), {"jsonrpc": "2.0", "method": "notifications/initialized"}, query("SELECT 1", 2)],
    )
    assert [greeting["result"]["protocolVersion"] for greeting in greetings] == [*asked[:3], "2025-11-25"]
    assert [reply["id"] for reply in batch] == [1, 2]


def test_a_running_query_lets_a_ping_through_and_can_be_cancelled(lake):
    command = lake.command("mcp", "--as", "admin")
    with subprocess.Popen(command, env=lake.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(message):
            print(json.dumps(message), file=server.stdin, flush=True)

        send(query("SELECT 1", "first"))
        send(query("SELECT sum(hash(range)) FROM range(1_000_000_000_000_000)", "endless"))
        assert json.loads(server.stdout.readline())["id"] == "first"
        send(request("ping", "ping"))
        assert json.loads(server.stdout.readline()) == {"jsonrpc": "2.0", "id": "ping", "result": {}}
        send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "endless"}})
        send(query("SELECT 2", "next"))
        output, _ = server.communicate(timeout=120)
    assert [json.loads(line)["id"] for line in output.splitlines()] == ["next"]


def test_a_query_ends_when_its_client_has_gone(lake):
    command = lake.command("mcp", "--as", "admin")
    with subprocess.Popen(command, env=lake.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            print(json.dumps(query("SELECT sum(hash(range)) FROM range(1_000_000_000_000_000)")), file=server.stdin)
            server.stdin.close()
            server.stdout.close()
            assert server.wait(timeout=120) == 1
        finally:
            server.kill()
    assert lake.rows("SELECT details['outcome'] FROM ops.audit WHERE action = 'tool'") == [("failed",)]


def test_over_http_it_checks_the_credential_the_origin_and_the_headers(lake):
    headers = {"MCP_Protocol_Version": LATEST, "Mcp_Method": "tools/call", "Mcp_Name": "query"}
    call = query("SELECT 1", _meta=META)
    with Gateway(lake, "admin") as gateway:

        def post(message=call, who="admin", **changed):
            sent = {name: value for name, value in (headers | changed).items() if value is not None}
            answer = gateway.call(who, "POST", "/mcp", message, **sent)
            return answer.status, answer.json.get("error", {}).get("code") if answer.content else None

        assert post() == (200, None)
        assert post(Mcp_Name="=?base64?cXVlcnk=?=") == (200, None)
        assert post(who=None) == (401, 401)
        assert post(who="tarn_wrong") == (401, 401)
        assert post(Origin="https://elsewhere.example") == (403, 403)
        assert post(Origin=gateway.url) == (200, None)
        for header in headers:
            assert post(**{header: None}) == (400, -32020)
            assert post(**{header: "other"}) == (400, -32020)
        assert post(query("SELECT 1")) == (400, -32602)
        assert post(query("SELECT 1"), MCP_Protocol_Version="2099-01-01") == (400, -32022)
        assert post(request("prompts/list", _meta=META), Mcp_Method="prompts/list") == (404, -32601)
        assert post(request("prompts/list"), MCP_Protocol_Version="2025-06-18") == (200, -32601)
        assert post({"jsonrpc": "2.0", "method": "notifications/initialized"}) == (202, None)
        assert post("{") == (400, -32700)
        for method in ("GET", "DELETE"):
            assert gateway.call("admin", method, "/mcp").status == 405
        assert gateway.call(None, "GET", "/.well-known/oauth-protected-resource/mcp").status == 404


def test_a_client_learns_which_identity_provider_to_sign_in_with(lake):
    issuer = "http://127.0.0.1:9/realm"
    lake.configure(server={"oidc": {"issuer": issuer, "audience": "tarn"}})
    with Gateway(lake) as gateway:
        metadata = gateway.ok(None, "GET", "/.well-known/oauth-protected-resource/mcp")
        assert (metadata["resource"], metadata["authorization_servers"]) == (f"{gateway.url}/mcp", [issuer])
