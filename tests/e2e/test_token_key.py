"""Where the token key comes from, and what stops a run that has the wrong one."""

import socket

import pytest

from harness.lake import metadata_files
from harness.vault import ROOT_TOKEN, DevVault

KEY = "4f1c9a7be2d0386c5a91f7e3b8d2c6041e7a5f9c3b6d8e20"
OTHER_KEY = "e7b2094c6d1f83a5b0c9e2d7461a8f3500d4c7b9a6e1f238"
TOKEN = "tk1_df39c2299b01a395f55ff027fb220a44"  # of ada@example.com, under KEY


@pytest.fixture
def project(project):
    project.table("t", schema=[{"name": "email", "pii": "tokenize"}])
    project.land("t", {"email": "ada@example.com"})
    project.env["no_proxy"] = "127.0.0.1"
    return project


def use_vault(project, vault, **keys):
    project.env |= {"VAULT_TOKEN": ROOT_TOKEN, "VAULT_CACERT": str(vault.authority)}
    secret = {"address": vault.address, "token": "${VAULT_TOKEN}", "path": "secret/data/tarn"}
    project.configure(token_key={"vault": secret | keys})


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    """With KEY in both versions of its key-value store."""
    with DevVault(tmp_path_factory.mktemp("vault")) as server:
        server.call("secret/data/tarn", {"data": {"key": KEY, "weak": "hunter2"}})
        server.call("sys/mounts/old", {"type": "kv", "options": {"version": "1"}})
        server.call("old/tarn", {"pepper": KEY})
        yield server


def test_generated_key_is_private_ignored_and_never_replaced(project):
    project.run()
    file = project.root / ".tarn/token_key"
    key = file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
    assert (project.root / ".tarn/.gitignore").read_text() == "*\n"
    file.unlink()

    assert ".tarn/token_key is missing" in project.tarn("run", expect=2).stderr
    assert not file.exists()

    project.configure(token_key="${KEY}")
    project.env["KEY"] = key
    project.run()
    assert project.tarn("detokenize", project.value("SELECT email FROM silver.t")).stdout == "ada@example.com\n"


def test_another_key_stops_the_run_and_is_not_shown(project):
    project.write("secrets/key", KEY + "\n")
    project.configure(token_key={"file": "secrets/key"})
    project.run()
    assert project.value("SELECT email FROM silver.t") == TOKEN
    bronze = metadata_files(project)["bronze.t"]
    project.land("t", {"email": "grace@example.com"})
    project.configure(token_key="${KEY}")

    for key, message in [(OTHER_KEY, "not the lake's token key"), ("hunter2", "too weak")]:
        for command in [("run",), ("detokenize", TOKEN)]:
            result = project.tarn(*command, env={"KEY": key}, expect=2)
            assert message in result.stderr
            assert key not in result.stdout + result.stderr
    assert "KEY" in project.tarn("run", expect=2).stderr
    assert metadata_files(project)["bronze.t"] == bronze
    assert not (project.root / ".tarn/token_key").exists()


def test_key_from_vault(project, vault):
    use_vault(project, vault)
    project.run()
    assert project.value("SELECT email FROM silver.t") == TOKEN

    use_vault(project, vault, path="old/tarn", field="pepper")
    assert project.tarn("detokenize", TOKEN).stdout == "ada@example.com\n"


def test_faults_of_vault_are_explained_without_secrets(project, vault):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cases = [
            ({"path": "secret/tarn"}, {}, 1, "MOUNT/data/NAME"),
            ({"field": "nope"}, {}, 2, "field `nope`"),
            ({"field": "weak"}, {}, 2, "too weak"),
            ({}, {"VAULT_TOKEN": f"{ROOT_TOKEN}-not"}, 1, "403"),
            ({}, {"VAULT_TOKEN": f"{ROOT_TOKEN}\nmore"}, 1, "control character"),
            ({}, {"VAULT_CACERT": ""}, 1, "certificate"),
            ({"address": f"http://127.0.0.1:{closed.getsockname()[1]}"}, {}, 1, "connect"),
        ]
        for keys, env, status, message in cases:
            use_vault(project, vault, **keys)
            result = project.tarn("run", env=env, expect=status)
            assert message in result.stderr
            assert not any(secret in result.stdout + result.stderr for secret in (KEY, ROOT_TOKEN, "hunter2"))
    assert "bronze.t" not in metadata_files(project)
