from harness.governed import ANALYST, credential, make_customers, write_policy
from harness.oidc import FakeIssuer


def test_the_printed_link_signs_in_once(project, serve_console, expect):
    console = serve_console()
    console.sign_in()
    expect(console.panel("Needs attention")).to_contain_text("Nothing needs attention")

    console.button("Dark theme").click()
    expect(console.page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
    console.page.keyboard.press("3")
    expect(console.page.get_by_role("heading", level=1)).to_have_text("Tables")

    console.button("Sign out").click()
    expect(console.button("Sign in")).to_be_visible()
    console.page.goto(console.one_time_link)
    expect(console.page.get_by_role("alert")).to_contain_text("has been used")
    expect(console.button("Sign out")).to_have_count(0)


def test_a_shared_link_opens_after_a_credential_and_closes_when_that_is_revoked(project, serve_console, expect):
    make_customers(project)
    write_policy(project, {"analyst": ANALYST})
    project.run()
    console = serve_console()
    console.open("/table?name=silver.customers&tab=sample")

    console.enter_secret("not a secret")
    expect(console.page.get_by_role("alert")).to_contain_text("You are not signed in")
    console.enter_secret(credential(project, "analyst"))
    expect(console.panel("Sample rows")).to_contain_text("Basile")

    for route in ("catalog", "table", "repairs", "sample", "lineage"):
        console.expect_refusal(401, f"/api/{route}")
    project.tarn("credential", "revoke", "analyst")
    console.page.get_by_role("navigation").get_by_role("link", name="Lineage").click()
    expect(console.button("Sign in")).to_be_visible()
    expect(console.page.locator("body")).not_to_contain_text("Basile")


def test_a_shared_statement_opens_after_a_visit_to_the_identity_provider(project, serve_console, expect, tmp_path):
    make_customers(project)
    write_policy(project, {"analyst": ANALYST | {"groups": ["analytics"]}})
    project.run()
    with FakeIssuer(tmp_path) as issuer:
        project.configure(server={"oidc": {"issuer": issuer.issuer, "audience": "tarn", "client_id": "console"}})
        console = serve_console()
        console.sites.append(issuer.login_site)
        console.open("/sql#sql=SELECT+card+FROM+silver.customers+ORDER+BY+id")

        def sign_in(**claims):
            issuer.id_claims = {"groups": ["analytics"], **claims}
            console.button("Continue with your identity provider").click()
            console.page.get_by_role("link", name="Allow").click()

        sign_in(nonce="another sign-in's")
        expect(console.page.get_by_role("alert")).to_contain_text("could not confirm who you are")
        sign_in()
        console.button("Run").click()
        assert console.result() == [["card"], ["****0001"], ["****0002"]]
        expect(console.page.get_by_role("navigation")).to_contain_text("oidc:ana")
