"""Reads a diagnosis, and types its command."""

import json
import subprocess

from harness.project import HANG_SECONDS


def diagnose(project, *args, expect=0):
    return json.loads(project.tarn("diagnose", "--json", *args, expect=expect).stdout)


def causes(project, *args):
    return [(finding["cause"], finding["table"]) for finding in diagnose(project, *args)["findings"]]


def only_finding(project, cause, table, action, *args):
    findings = diagnose(project, *args)["findings"]
    assert [(one["cause"], one["table"], one["action"]) for one in findings] == [(cause, table, action)], findings
    return findings[0]


def evidence(finding, kind):
    return "\n".join(line["text"] for line in finding["evidence"] if line["kind"] == kind)


def type_command(project, finding, expect=0):
    """In a shell, in the project's folder, as it is printed."""
    env = project.env | {"PATH": f"{project.binary.parent}:{project.env['PATH']}"}
    result = subprocess.run(
        ["sh", "-c", finding["command"]],
        cwd=project.root,
        env=env,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        check=False,
    )
    assert result.returncode == expect, f"{finding['command']}\n{result.stdout}\n{result.stderr}"
    return result.stdout + result.stderr


def assert_mends(project, finding):
    type_command(project, finding)
    assert causes(project) == []
    assert project.status()["incidents"]["open"] == []
