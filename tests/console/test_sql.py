import csv

from harness.governed import ANALYST, SECRETS, make_customers, write_policy


def test_a_masked_role_finds_a_table_and_gets_only_what_its_policy_leaves(project, serve_console, expect):
    make_customers(project)
    write_policy(project, {"analyst": ANALYST})
    project.run()
    console = serve_console()
    page = console.page
    console.expect_refusal(400, "/api/estimate")
    console.sign_in("analyst")

    page.keyboard.press("/")
    page.get_by_placeholder("Search tables").fill("silver.customers pii")
    page.get_by_role("dialog").get_by_text("email", exact=True).wait_for()
    page.keyboard.press("Enter")
    expect(console.panel("Columns")).to_contain_text("masked: last4")
    expect(console.panel("Columns")).to_contain_text("Profiled on 2 rows")
    assert [secret for secret in [*SECRETS, "ssn"] if secret in page.get_by_role("main").inner_text()] == []

    page.get_by_role("link", name="Query").click()
    editor = page.get_by_role("textbox", name="SQL")
    expect(editor).to_contain_text("FROM silver.customers")
    editor.fill("SELECT name, email, card FROM silver.")
    editor.press_sequentially("cu")
    page.get_by_role("option", name="customers").wait_for()
    editor.press_sequentially("stomers ORDER BY coun")
    page.get_by_role("option", name="country").wait_for()
    editor.press_sequentially("try")
    page.keyboard.press("Control+Enter")
    assert console.result() == [["name", "email", "card"], ["Anke", "null", "****0001"], ["Basile", "null", "****0002"]]

    console.expect_refusal(400, "/api/sql")
    console.run_sql("SELECT ssn FROM silver.customers")
    expect(page.get_by_role("alert")).to_contain_text("ssn")


def test_a_result_keeps_its_digits_and_order_and_its_csv_has_no_formula(project, serve_console, expect):
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=A1", " =A1", "a;=A1", 'a "b",\n{c}']
    project.table("notes")
    project.land("notes", *({"n": -n, "text": text} for n, text in enumerate(texts, 1)))
    project.run()
    console = serve_console()
    console.sign_in(path="/sql")

    console.run_sql('SELECT text AS "=name", n AS "2", 9007199254740993 AS "1" FROM silver.notes ORDER BY n DESC')
    assert console.result() == [
        ["=name", "2", "1"],
        *([t, f"-{n}", "9007199254740993"] for n, t in enumerate(texts, 1)),
    ]
    expect(console.page.get_by_text("Will scan")).to_be_visible()
    with console.page.expect_download() as download:
        console.button("CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        heading, *rows = csv.reader(file)
    assert heading == ["'=name", "2", "1"]
    safe = ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "'\t'=A1", "' =A1", "a;'=A1", 'a "b",\n{c}']
    assert [row[:2] for row in rows] == [[text, f"-{n}"] for n, text in enumerate(safe, 1)]

    console.page.get_by_text("Chart", exact=True).click()
    expect(console.page.locator(".recharts-bar-rectangle")).to_have_count(len(texts))
    console.page.reload()
    expect(console.page.get_by_role("textbox", name="SQL")).to_contain_text("ORDER BY n DESC")
