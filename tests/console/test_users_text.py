import pyarrow as pa

from harness.foreign import append, create_table

TABLE = "<script>alert(1)</script>"
COLUMN = "<script>alert(2)</script>"
VALUE = "<script>alert(3)</script><img src=x onerror=alert(4)>"


def test_markup_in_names_and_values_stays_text(project, serve_console, expect):
    append(create_table(project, f"marts.{TABLE}", pa.schema([(COLUMN, pa.string())])), **{COLUMN: [VALUE]})
    project.model("copied", f'SELECT "{COLUMN}" FROM marts."{TABLE}"', description=VALUE)
    project.run()
    console = serve_console()
    page = console.page

    def shows(place, text):
        expect(place).to_contain_text(text)
        expect(page.locator("body script, img[src=x]")).to_have_count(0)

    console.sign_in(path="/tables")
    shows(page.get_by_role("main"), VALUE)
    page.keyboard.press("Control+k")
    page.get_by_placeholder("Search tables").fill("alert(1)")
    shows(page.get_by_role("dialog"), TABLE)
    page.keyboard.press("Enter")
    shows(page.get_by_role("heading", level=1), TABLE)
    shows(console.panel("Columns"), VALUE)
    page.get_by_role("tab", name="Sample").click()
    shows(console.panel("Sample rows"), VALUE)

    page.get_by_role("link", name="Query").click()
    console.button("Run").click()
    assert console.result() == [[COLUMN], [VALUE]]
    shows(console.panel("Result"), VALUE)

    console.open("/table?name=gold.copied&tab=about")
    shows(console.panel("What it is"), VALUE)
    shows(console.panel("Where it comes from"), f"It is made from marts.{TABLE}.")
    shows(console.panel("What is in it"), COLUMN)

    console.open("/table?name=gold.copied")
    page.get_by_role("link", name=COLUMN).click()
    shows(page.locator(".lineage-card", has_text=TABLE), COLUMN)
