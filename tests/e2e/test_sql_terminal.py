"""`tarn sql` on a terminal: the prompt, and output that is safe to show."""

import os
import pty
import select
import subprocess
import termios
from contextlib import contextmanager

import pytest

from harness.project import HANG_SECONDS

CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x10"


class Terminal:
    def __init__(self, process, descriptor):
        self.process = process
        self._descriptor = descriptor
        self._unread = b""

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def until(self, text):
        """What was shown, up to and with `text`."""
        while text.encode() not in self._unread:
            assert self._read(), f"{text!r} is not in {self._unread!r}"
        shown, found, self._unread = self._unread.partition(text.encode())
        return (shown + found).decode()

    def enter(self, line, prompt="tarn> "):
        self.type(line + "\n")
        return self.until(prompt)

    def rest(self):
        while self._read():
            pass
        self.process.wait()
        return self._unread.decode()

    def _read(self):
        assert select.select([self._descriptor], [], [], HANG_SECONDS)[0], f"stuck after {self._unread!r}"
        try:
            data = os.read(self._descriptor, 65536)
        except OSError:  # how Linux says that the other side has closed
            return False
        self._unread += data
        return bool(data)


@contextmanager
def terminal(project, *args):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (24, 80))
    process = subprocess.Popen(
        ["setsid", "--ctty", *project.command("sql", *args)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={**project.env, "TERM": "dumb", "EDITRC": os.devnull},
    )
    os.close(theirs)
    try:
        yield Terminal(process, ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


@pytest.fixture
def prompt(project):
    with terminal(project, "--format", "jsonl") as session:
        session.until("tarn> ")
        yield session


def test_statement_runs_at_its_semicolon(prompt):
    assert "{" not in prompt.enter("SELECT 'a;", prompt="... ")
    assert '{"v":"a;\\nb"}' in prompt.enter("b' AS v; -- done")


def test_tabs_and_other_alphabets_are_taken_as_typed(project):
    project.env["LC_ALL"] = "C"
    with terminal(project, "--format", "jsonl") as session:
        session.until("tarn> ")
        session.type("SELECT\t'é\t湖' AS v;\n")
        session.until('{"v":')
        assert session.until("}") == '"é\\t湖"}'


def test_session_outlives_an_error(prompt):
    prompt.enter("CREATE TEMP TABLE t AS SELECT 42 AS n;")
    assert "missing" in prompt.enter("SELECT missing FROM t;").split("\n", 1)[1]
    assert '{"n":42}' in prompt.enter("FROM t;")


@pytest.mark.parametrize("keys", [CTRL_D, "quit\n", ".exit\n"])
def test_leaving(prompt, keys):
    prompt.type(keys)
    prompt.rest()
    assert prompt.process.returncode == 0


def test_ctrl_c_drops_what_was_typed(prompt):
    prompt.enter("SELECT nonsense", prompt="... ")
    prompt.type("more")
    prompt.until("more")
    prompt.type(CTRL_C)
    prompt.until("tarn> ")
    assert '{"n":1}' in prompt.enter("SELECT 1 AS n;")


def test_ctrl_c_cancels_a_query(prompt):
    prompt.type("SELECT 1 AS started; SELECT sum(hash(range)) FROM range(1_000_000_000_000);\n")
    prompt.until('{"started":1}')
    prompt.type(CTRL_C)
    assert "cancelled" in prompt.until("tarn> ")
    assert '{"n":1}' in prompt.enter("SELECT 1 AS n;")


def test_history_is_kept_in_the_project(project, prompt):
    prompt.enter("SELECT 6 *", prompt="... ")
    prompt.enter("7 AS n;")
    assert (project.root / ".tarn/sql_history").stat().st_mode & 0o077 == 0
    with terminal(project, "--format", "jsonl") as later:
        later.until("tarn> ")
        later.type(UP + "\n")
        assert "SELECT 6 *" in later.until('{"n":42}')


def test_each_statement_sees_what_was_committed_since(project, prompt):
    for n in (1, 2):
        project.model("m", f"SELECT {n} AS n")
        project.run()
        assert f'{{"n":{n}}}' in prompt.enter("FROM gold.m;")


@pytest.mark.parametrize("format", ["table", "csv", "json", "jsonl"])
def test_control_characters_are_escaped(project, format):
    query = (
        """SELECT text AS "name\x1b", [text] FROM (SELECT 'a' || chr(27) || chr(7) || chr(127) || chr(155) AS text)"""
    )
    with terminal(project, "--format", format, query) as session:
        shown = session.rest()
    assert session.process.returncode == 0
    assert "9b" in shown
    assert not set(shown) & {"\x1b", "\x07", "\x7f", "\x9b"}


def test_table_fits_the_window(project):
    with terminal(project, "SELECT range, repeat('x', 300) FROM range(1000)") as session:
        lines = session.rest().splitlines()
    assert max(map(len, lines)) <= 80
    assert "1000 rows" in "".join(lines)
    assert len(lines) < 120


def test_parquet_is_refused(project):
    with terminal(project, "--format", "parquet", "SELECT 1") as session:
        assert "redirect" in session.rest()
    assert session.process.returncode == 2
