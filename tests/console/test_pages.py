import os
import re

PAGES = {
    "/": "Check pass rate",
    "/tables": "gold.daily_revenue",
    "/table?name=silver.orders": "Profiled on",
    "/table?name=silver.orders&tab=checks": "Passed 8 of",
    "/table?name=silver.orders&tab=files": "File sizes",
    "/table?name=silver.customers&tab=access": "analyst",
    "/table?name=silver.shipments": "co2_grams (long)",
    "/incidents": "None has ended",
    "/incident?table=silver.orders": "rejected row",
    "/lineage": "landing/orders",
    "/runs": "tarn run",
    "/sql": "Rows appear here",
    "/nowhere": "There is no such page",
}


def test_every_page_of_the_demo_fits_a_phone_and_its_quarantine_is_replayed(project, serve_console, expect):
    (project.root / "tarn.yml").unlink()
    project.tarn("init", "--demo", project.root)
    console = serve_console()
    console.sign_in()
    expect(console.panel("Needs attention")).to_contain_text("silver.shipments")
    expect(console.panel("Source lag").locator(".recharts-line-dot").nth(17)).to_be_visible()
    expect(console.panel("Small files").locator(".recharts-area-curve")).to_be_attached()
    console.page.set_viewport_size({"width": 390, "height": 800})
    for path, text in PAGES.items():
        console.go_within(path)
        expect(console.page.get_by_role("main")).to_contain_text(text)
        assert console.page.evaluate("document.documentElement.scrollWidth") == 390, path

    console.go_within("/incident?table=silver.orders")
    console.button("Replay").click()
    console.button("Confirm and replay").click()
    expect(console.page.get_by_role("dialog")).to_contain_text("It is in the audit")
    assert project.value("SELECT count(*) FROM ops.runs WHERE command = 'quarantine replay'") == 1


def test_a_graph_of_200_tables_narrows_to_one_table_and_to_one_column(project, serve_console, expect):
    project.table("events")
    project.land("events", {"id": 1})
    for n in range(200):
        parent = "silver.events" if n < 10 else f"gold.m{n // 10 - 1:03}"
        project.model(f"m{n:03}", f"SELECT id FROM {parent}", materialized="view")
    project.run()
    console = serve_console()
    console.sign_in(path="/lineage")
    cards = console.page.locator(".lineage-card")
    expect(cards).to_have_count(202)

    console.page.get_by_placeholder("Focus on a table").fill("m199")
    console.page.get_by_role("option", name="gold.m199").click()
    expect(cards).to_have_count(5)
    console.page.get_by_placeholder("Trace a column").click()
    console.page.get_by_role("option", name="id", exact=True).click()
    expect(cards.filter(has_text="silver.events").locator("b")).to_have_text("id")


def test_a_run_appears_without_a_reload(project, serve_console, expect):
    project.configure(server={"file_interval": "1s"})
    project.table("events")
    project.land("events", {"id": 1})
    project.run()
    console = serve_console()
    console.sign_in(path="/runs?table=silver.events")
    expect(console.page.get_by_role("main")).to_contain_text("1 written")
    project.land("events", {"id": 2}, {"id": 3}, {"id": 4})
    expect(console.page.get_by_role("main")).to_contain_text("3 written")


def test_a_held_table_shows_its_least_row_and_the_exposure_that_it_affects(project, serve_console, expect):
    board = {"name": "board", "type": "dashboard", "url": "https://bi.example/board", "depends_on": ["gold.totals"]}
    project.configure(exposures=[board])
    project.table("orders", checks=["min(amount) > 0"])
    project.model("totals", "SELECT sum(amount) AS total FROM silver.orders")
    for amount, status in [(1, 0), (-1, 3)]:
        project.land("orders", {"amount": amount})
        project.run(expect=status)
    console = serve_console()
    console.sign_in(path="/incident?table=silver.orders")
    expect(console.panel("Checks that do not pass").get_by_role("cell", name="-1", exact=True)).to_be_visible()
    console.go_within("/lineage")
    cards = console.page.locator(".lineage-card")
    expect(cards.filter(has_text="held")).to_contain_text("orders")
    expect(cards.filter(has_text="board")).to_contain_text("exposure · affected")
    cards.filter(has_text="board").click()
    expect(console.page.get_by_role("link", name="Open it")).to_have_attribute("href", board["url"])


def test_a_running_step_is_shown_and_its_run_is_followed_to_its_end(project, serve_console, expect, tmp_path):
    pipe = tmp_path / "rows.csv"
    os.mkfifo(pipe)
    project.model("slow", f"FROM read_csv('{pipe}', columns = {{n: 'INT'}}, auto_detect = false)")
    console = serve_console()
    console.sign_in(path="/runs")
    timeline = console.panel("tarn run")
    expect(timeline).to_contain_text(re.compile("gold.slow.*running"))
    console.page.get_by_role("navigation", name="Runs").get_by_role("button").filter(has_text="running").click()
    expect(console.page).to_have_url(re.compile("run=live-"))

    pipe.write_text("1\n2\n")

    expect(timeline).to_contain_text("2 written")


def test_a_page_says_so_once_its_server_has_gone(project, serve_console, expect):
    project.table("events")
    console = serve_console()
    console.sign_in(path="/runs")
    expect(console.panel("tarn run")).to_be_visible()
    console.page.route("**/api/runs", lambda route: route.fulfill(status=503))
    console.expect_refusal(503, "/api/runs")
    expect(console.page.get_by_role("alert")).to_contain_text("This is as it was at")
    expect(console.panel("tarn run")).to_be_visible()
