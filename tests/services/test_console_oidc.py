"""Signing in to the console by a redirect to an identity provider."""

import base64
import json
import time
from urllib.parse import urlencode, urlsplit

import pytest

from bench.servers import wait_until
from harness.governed import EVERYTHING, Gateway, write_policy
from harness.oidc import FakeIssuer, VaultIssuer
from harness.vault import DevVault

CALLBACK = "/api/session/oidc/callback"
ROLES = {"analyst": EVERYTHING | {"groups": ["analytics"]}}


@pytest.fixture
def issuer(tmp_path):
    with FakeIssuer(tmp_path) as running:
        running.id_claims = {"groups": ["analytics"]}
        yield running


def serve(project, issuer, **keys):
    oidc = {"issuer": issuer.issuer, "audience": issuer.audience, "client_id": "the console", **keys}
    project.configure(server={"oidc": oidc})
    write_policy(project, ROLES)
    return Gateway(project)


def cookie_of(answer):
    return (answer.headers["Set-Cookie"] or "").partition(";")[0]


def leave(gateway):
    """Where the browser goes, and the cookie that it keeps meanwhile."""
    answer = gateway.call(None, "GET", "/api/session/oidc")
    assert answer.status == 303, answer
    return answer.headers["Location"], cookie_of(answer)


def come_back(gateway, query, cookie):
    """What the page is told, and the session's cookie."""
    answer = gateway.call(None, "GET", f"{CALLBACK}?{query}", Cookie=cookie, Sec_Fetch_Site="cross-site")
    assert answer.status == 303, answer
    return answer.headers["Location"].removeprefix("/?oidc="), cookie_of(answer)


def visit_provider(gateway, issuer):
    url, cookie = leave(gateway)
    return urlsplit(issuer.authorize(url)).query, cookie


def sign_in(gateway, issuer):
    return come_back(gateway, *visit_provider(gateway, issuer))


def who(gateway, cookie):
    answer = gateway.call(None, "GET", "/api/session", Cookie=cookie)
    return (answer.json["name"], answer.json["roles"]) if answer.status == 200 else answer.status


def denials(gateway):
    gateway.stop()
    return "\n".join(
        reason for (reason,) in gateway.project.rows("SELECT reason FROM ops.audit WHERE action = 'denied'")
    )


def test_vault_signs_a_user_in_to_a_confidential_and_to_a_public_client(project, tmp_path):
    write_policy(project, ROLES)
    with DevVault(tmp_path) as vault:
        provider = VaultIssuer(vault)
        for client_type in ("confidential", "public"):
            project.configure(server={"oidc": provider.register(f"https://lake.example{CALLBACK}", client_type)})
            with Gateway(project) as gateway:
                url, cookie = leave(gateway)
                granted = provider.authorize(url, "eu-user", ["analytics"])
                answer = gateway.call(None, "GET", f"{CALLBACK}?{urlencode(granted)}", Cookie=cookie)
                assert answer.headers["Set-Cookie"].endswith("HttpOnly; SameSite=Strict; Secure")
                assert who(gateway, cookie_of(answer)) == ("oidc:eu-user", ["analyst"])


def test_an_answer_counts_only_in_the_browser_that_asked_and_only_once(project, issuer):
    with serve(project, issuer) as gateway:
        query, cookie = visit_provider(gateway, issuer)
        other_query, other_cookie = visit_provider(gateway, issuer)
        code = query.partition("&")[0]
        for wrong in [(query, ""), (query, other_cookie), (query, cookie[:-2]), (code, cookie)]:
            assert come_back(gateway, *wrong) == ("expired", "")
        assert issuer.token_requests == []

        outcome, session = come_back(gateway, query, cookie)
        assert (outcome, who(gateway, session)) == ("done", ("oidc:ana", ["analyst"]))
        assert come_back(gateway, query, cookie) == ("expired", "")
        assert come_back(gateway, f"{code}&{other_query.partition('&')[2]}", other_cookie) == ("failed", "")
        assert '400 "invalid_grant"' in denials(gateway)


def test_a_providers_error_goes_to_the_audit_and_not_to_the_page(project, issuer):
    with serve(project, issuer) as gateway:
        query, cookie = visit_provider(gateway, issuer)
        state = query.partition("&")[2]
        assert come_back(gateway, f"{state}&error=access_denied&error_description=Call+us", cookie) == ("refused", "")
        assert come_back(gateway, f"{query}&iss=https://other.example", cookie) == ("failed", "")
        assert issuer.token_requests == []
        assert 'answered "access_denied"' in denials(gateway)


def test_a_provider_that_is_away_is_told_of(project, issuer):
    issuer.status = 503
    with serve(project, issuer) as gateway:
        assert leave(gateway) == ("/?oidc=failed", "")
        assert "it answered 503" in denials(gateway)


def test_an_id_token_must_be_for_this_sign_in(project, issuer):
    wrong = [{"nonce": "another"}, {"nonce": None}, {"aud": issuer.audience}, {"iss": "https://other.example"}]
    wrong += [{"aud": ["the console", "other"]}, {"azp": "other"}, {"exp": int(time.time()) - 60}, {"iat": None}]
    with serve(project, issuer) as gateway:
        for issuer.id_claims in wrong:
            assert sign_in(gateway, issuer) == ("failed", ""), issuer.id_claims
        issuer.id_claims = {"aud": ["the console", "other"], "azp": "the console"}
        assert who(gateway, sign_in(gateway, issuer)[1]) == ("oidc:ana", [])
        assert gateway.call(issuer.sign(issuer.claims("ana", aud="the console")), "GET", "/api/session").status == 401


@pytest.mark.parametrize("method", ["client_secret_basic", "client_secret_post"])
def test_the_secret_is_sent_as_the_provider_wants_it(project, issuer, method):
    issuer.discovery["token_endpoint_auth_methods_supported"] = [method]
    with serve(project, issuer, client_secret="a:b&c") as gateway:
        assert sign_in(gateway, issuer)[0] == "done"
    [sent] = issuer.token_requests
    basic = "Basic " + base64.b64encode(b"the%20console:a%3Ab%26c").decode()
    wanted = (basic, None) if method == "client_secret_basic" else ("", "a:b&c")
    assert (sent["authorization"], sent.get("client_secret")) == wanted


def test_a_session_follows_the_policy_and_ends_with_its_provider(project, issuer):
    with serve(project, issuer) as gateway:
        session = sign_in(gateway, issuer)[1]
        gateway.change_policy({"auditor": ROLES["analyst"]})
        assert who(gateway, session) == ("oidc:ana", ["auditor"])
        project.configure(server={})
        wait_until(lambda: who(gateway, session) == 401, "the session's end")
        assert gateway.call(None, "GET", "/api/session/oidc").status == 404


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"client_secret": "s"}, "`client_secret` needs `client_id`"),
        ({"client_id": "c", "scope": "email"}, "of which one is openid"),
        ({"client_id": "c", "redirect_url": "https://lake.example/"}, f"ends with {CALLBACK}"),
        ({"client_id": "c", "redirect_url": f"http://lake.example{CALLBACK}"}, "starts with https://"),
    ],
)
def test_a_registration_that_cannot_work_is_refused(project, keys, problem):
    oidc = {"issuer": "https://login.example", "audience": "tarn", **keys}
    project.append("tarn.yml", f"server: {json.dumps({'oidc': oidc})}\n")
    assert problem in project.tarn("validate", expect=2).stderr
