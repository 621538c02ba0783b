"""Real Chromium, on the console that the binary serves."""

import importlib
import shutil
import sys
from contextlib import ExitStack

import pytest

from bench.install import need
from harness.governed import credential
from harness.live import Served

WAIT_MS = 30_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="package")
def playwright_api():
    sys.path.append(str(need("playwright")))
    return importlib.import_module("playwright.sync_api")


@pytest.fixture(scope="package")
def expect(playwright_api):
    playwright_api.expect.set_options(timeout=WAIT_MS)
    return playwright_api.expect


@pytest.fixture(scope="package")
def browser(playwright_api):
    with playwright_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*QUIET, "--disable-gpu"])


class Console:
    """A browser's tab on `tarn serve`. `problems` has all that a sound console never causes."""

    def __init__(self, project, served, page):
        self.project = project
        self.url = served.url
        self.one_time_link = served.process.stdout.readline().split()[-1]
        self.page = page
        self.problems = []
        self.sites = [self.url]  # that the browser may ask
        self._refusals = {(401, "/api/session")}
        page.set_default_timeout(WAIT_MS)
        page.on("console", self._on_message)
        page.on("request", self._on_request)
        page.on("pageerror", lambda error: self.problems.append(f"uncaught: {error}"))
        page.on("dialog", self._on_dialog)
        page.add_init_script(
            "addEventListener('securitypolicyviolation', e => console.error('CSP', e.violatedDirective, e.blockedURI))"
        )

    def expect_refusal(self, status, path):
        """Chromium logs each answer of 400 or more as an error."""
        self._refusals.add((status, path))

    def _on_message(self, message):
        path = message.location["url"].removeprefix(self.url).partition("?")[0]
        is_expected = any(path == where and f"status of {status}" in message.text for status, where in self._refusals)
        if message.type == "error" and not is_expected:
            self.problems.append(f"{message.text} at {path}")

    def _on_request(self, request):
        if not request.url.removeprefix("blob:").startswith(tuple(f"{site}/" for site in self.sites)):
            self.problems.append(f"a request to {request.url}")

    def _on_dialog(self, dialog):
        self.problems.append(f"a script opened a dialog: {dialog.message}")
        dialog.dismiss()

    def open(self, path):
        self.page.goto(self.url + path)

    def go_within(self, path):
        """As the browser's own arrows do, without loading the scripts again."""
        self.page.evaluate(
            "path => { history.pushState({}, '', path); dispatchEvent(new PopStateEvent('popstate')) }", path
        )

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def panel(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def enter_secret(self, secret):
        self.page.get_by_label("Secret", exact=True).fill(secret)
        self.page.keyboard.press("Enter")

    def sign_in(self, role=None, path="/"):
        """With a credential of the role, or else by the one-time link."""
        if role:
            self.open(path)
            self.enter_secret(credential(self.project, role))
        else:
            self.page.goto(self.one_time_link)
            if path != "/":
                self.open(path)
        self.button("Sign out").wait_for()

    def run_sql(self, statement):
        self.page.get_by_role("textbox", name="SQL").fill(statement)
        self.button("Run").click()

    def result(self):
        """The rows on show, under their headings."""
        rows = self.panel("Result").get_by_role("row")
        rows.first.wait_for()
        return [row.locator("th, td").all_text_contents() for row in rows.all()]


@pytest.fixture
def serve_console(browser, project):
    """Call it once the lake is staged."""
    with ExitStack() as stack:
        consoles = []

        def start():
            served = stack.enter_context(Served(project))
            context = stack.enter_context(browser.new_context(viewport={"width": 1366, "height": 800}))
            consoles.append(Console(project, served, context.new_page()))
            return consoles[-1]

        yield start
        assert [problem for console in consoles for problem in console.problems] == []
