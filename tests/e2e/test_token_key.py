"""Where the token key comes from, and what stops a run that has the wrong one."""

import json
import os
import socket
import ssl
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

from harness.lake import metadata_files

KEY = "4f1c9a7be2d0386c5a91f7e3b8d2c6041e7a5f9c3b6d8e20"
OTHER_KEY = "e7b2094c6d1f83a5b0c9e2d7461a8f3500d4c7b9a6e1f238"
TOKEN = "tk1_df39c2299b01a395f55ff027fb220a44"  # of ada@example.com, under KEY
ROOT_TOKEN = "root-token-of-the-test"


@pytest.fixture
def project(project):
    project.table("t", schema=[{"name": "email", "pii": "tokenize"}])
    project.land("t", {"email": "ada@example.com"})
    project.env["no_proxy"] = "127.0.0.1"
    return project


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class DevVault:
    def __init__(self, folder):
        self.listener = f"127.0.0.1:{free_port()}"
        self.address = f"https://{self.listener}"
        self.authority = folder / "vault-ca.pem"

    def post(self, path, body):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.load_verify_locations(self.authority)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))
        headers = {"X-Vault-Token": ROOT_TOKEN}
        opener.open(urllib.request.Request(f"{self.address}/v1/{path}", json.dumps(body).encode(), headers)).close()

    def post_once_ready(self, path, body):
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.post(path, body)
            except OSError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def use(self, project, **keys):
        project.env |= {"VAULT_TOKEN": ROOT_TOKEN, "VAULT_CACERT": str(self.authority)}
        secret = {"address": self.address, "token": "${VAULT_TOKEN}", "path": "secret/data/tarn"}
        project.configure(token_key={"vault": secret | keys})


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    """HashiCorp Vault in dev mode, on loopback, with KEY in both versions of its key-value store."""
    folder = tmp_path_factory.mktemp("vault")
    server = DevVault(folder)
    command = [Path(sys.executable).with_name("vault"), "server", "-dev-tls", "-dev-no-store-token"]
    command += [f"-dev-tls-cert-dir={folder}", f"-dev-listen-address={server.listener}"]
    command += [f"-dev-root-token-id={ROOT_TOKEN}"]
    env = {"HOME": str(folder), "PATH": os.defpath, "CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
    with (folder / "log").open("w") as log, subprocess.Popen(command, env=env, stdout=log, stderr=log) as process:
        try:
            server.post_once_ready("secret/data/tarn", {"data": {"key": KEY, "weak": "hunter2"}})
            server.post("sys/mounts/old", {"type": "kv", "options": {"version": "1"}})
            server.post("old/tarn", {"pepper": KEY})
            yield server
        finally:
            process.kill()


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
    vault.use(project)
    project.run()
    assert project.value("SELECT email FROM silver.t") == TOKEN

    vault.use(project, path="old/tarn", field="pepper")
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
            vault.use(project, **keys)
            result = project.tarn("run", env=env, expect=status)
            assert message in result.stderr
            assert not any(secret in result.stdout + result.stderr for secret in (KEY, ROOT_TOKEN, "hunter2"))
    assert "bronze.t" not in metadata_files(project)
