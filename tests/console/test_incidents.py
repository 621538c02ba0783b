import pytest

from harness.governed import write_policy


@pytest.fixture
def console(project, serve_console):
    """`silver.orders` is held by a negative amount in its second file."""
    project.table(
        "orders", key=["id"], checks=[{"failed rows": {"name": "no refunds", "fail condition": "amount < 0"}}]
    )
    project.model("revenue", "SELECT sum(amount) AS total FROM silver.orders")
    reader = {"read": ["*", "ops.*"]}
    write_policy(project, {"reader": reader, "on_call": {**reader, "operate": ["*"]}})
    project.land("orders", {"id": 1, "amount": 10})
    project.run()
    project.land("orders", {"id": 2, "amount": -777})
    project.run(expect=3)
    return serve_console()


def audited(project, action):
    return project.rows(f"SELECT actor, reason FROM ops.audit WHERE action = '{action}'")


def test_an_incident_is_followed_from_the_overview_to_its_end(project, console, expect):
    page = console.page
    console.sign_in("on_call")
    expect(console.panel("Needs attention")).to_contain_text("gold.revenue")
    page.get_by_role("link", name="Investigate").click()
    expect(console.panel("Diagnosis")).to_contain_text("the new rows of silver.orders do not pass a check")
    expect(console.panel("Diagnosis")).to_contain_text("tarn retract orders --run")
    expect(console.panel("Checks that do not pass")).to_contain_text("no refunds")
    expect(console.panel("Checks that do not pass").get_by_role("cell", name="-777")).to_be_visible()
    expect(console.panel("Held back").get_by_role("cell", name="-777")).to_be_visible()

    console.button("Retract").click()
    expect(console.panel("Preview")).to_contain_text("bronze.orders")
    assert project.value("SELECT count(*) FROM bronze.orders") == 2
    page.get_by_label("Reason").fill("a test order")
    console.button("Confirm and retract").click()
    expect(page.get_by_role("dialog")).to_contain_text("It is in the audit")
    console.button("Close").click()

    expect(page.get_by_role("main")).to_contain_text("The last incident ended")
    expect(console.panel("Diagnosis")).to_have_count(0)
    assert project.rows("SELECT id FROM bronze.orders") == [(1,)]
    assert audited(project, "retract") == [("on_call", "a test order")]
    page.get_by_role("link", name="Incidents").click()
    expect(console.panel("Open")).to_contain_text("No incident is open")
    expect(console.panel("Ended")).to_contain_text("silver.orders")


def test_only_an_operator_is_offered_repairs_and_publishing_needs_a_reason(project, console, expect):
    page = console.page
    console.sign_in("reader", "/incident?table=silver.orders")
    expect(page.get_by_role("main")).to_contain_text("no repair that your role may make")
    expect(console.button("Publish")).to_have_count(0)
    console.button("Sign out").click()
    console.button("Sign in").wait_for()

    console.sign_in("on_call", "/incident?table=silver.orders")
    console.button("Publish").click()
    expect(console.panel("Preview")).to_contain_text("overruled")
    expect(console.button("Confirm and publish")).to_be_disabled()
    page.get_by_label("Reason").fill("the refund is real")
    console.button("Confirm and publish").click()
    expect(page.get_by_role("dialog")).to_contain_text("It is in the audit")
    assert project.value("SELECT total FROM gold.revenue") == -767
    assert audited(project, "publish") == [("on_call", "the refund is real")]


def test_a_change_is_seen_in_its_diff_rolled_back_and_resumed(project, serve_console, expect):
    project.table("prices", key=["id"])
    for price in (10, 9999):
        project.land("prices", {"id": 1, "price": price})
        project.run()
    console = serve_console()
    dialog = console.page.get_by_role("dialog")
    console.sign_in(path="/table?name=silver.prices&tab=snapshots")
    console.button("Diff").click()
    expect(dialog.get_by_role("cell")).to_have_text(["1", "price", "10", "9999"])
    console.page.keyboard.press("Escape")

    console.button("Roll back").click()
    console.button("Confirm and roll back").click()
    console.button("Close").click()
    assert project.value("SELECT price FROM silver.prices") == 10

    console.button("Resume").click()
    console.button("Confirm and resume").click()
    console.button("Close").click()
    expect(console.button("Pause")).to_be_visible()


def test_a_pause_takes_effect_only_once_it_is_confirmed(project, console, expect):
    console.sign_in("on_call", "/table?name=gold.revenue")
    console.button("Pause").click()
    expect(console.button("Confirm and pause")).to_be_enabled()
    console.button("Cancel").click()
    assert audited(project, "pause") == []

    console.button("Pause").click()
    console.page.get_by_label("Reason").fill("month's end")
    console.button("Confirm and pause").click()
    console.button("Close").click()
    expect(console.page.get_by_role("main")).to_contain_text("It was paused because: month's end")
    assert audited(project, "pause") == [("on_call", "month's end")]
