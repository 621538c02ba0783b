"""Issuers of OpenID Connect tokens on loopback: Vault's, and one whose keys and tokens a test can spoil."""

import base64
import hmac
import json
import subprocess
import sys
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, Literal

from bench.loopback import LoopbackHttp
from harness.vault import DevVault

DISCOVERY = "/.well-known/openid-configuration"
JWKS = "/keys"

_NEW_KEY = {
    "RS256": ["-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048"],
    "ES256": ["-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256"],
}


def _openssl(*args: str | Path, stdin: bytes = b"") -> bytes:
    command = [Path(sys.executable).with_name("openssl"), *args]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def _base64url(content: bytes) -> str:
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()


def _fixed_width(der: bytes) -> bytes:
    """An ECDSA signature as a JWT has it: r and s in 32 bytes each, where OpenSSL gives a SEQUENCE of two INTEGERs."""
    end_of_r = 4 + der[3]
    return b"".join(int.from_bytes(part).to_bytes(32) for part in (der[4:end_of_r], der[end_of_r + 2 :]))


def make_certificate(folder: Path) -> tuple[Path, Path]:
    """A self-signed certificate for 127.0.0.1, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    _openssl("genpkey", *_NEW_KEY["ES256"], "-out", key)
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    _openssl("req", "-x509", "-days", "2", *names, "-key", key, "-out", certificate)
    return certificate, key


class VaultIssuer:
    """Its tokens are RS256 and last an hour. Their `sub` is Vault's id for the name in `preferred_username`."""

    audience = "tarn"

    def __init__(self, vault: DevVault) -> None:
        self.issuer = f"{vault.address}/v1/identity/oidc"
        self._vault = vault
        self._groups: dict[str, set[str]] = {}
        template = '{"preferred_username": {{identity.entity.name}}, "groups": {{identity.entity.groups.names}}}'
        vault.call("identity/oidc/config", {"issuer": vault.address})
        vault.call("identity/oidc/key/tarn", {"allowed_client_ids": [self.audience]})
        role = {"key": "tarn", "client_id": self.audience, "ttl": "1h", "template": template}
        vault.call("identity/oidc/role/tarn", role)
        vault.call("sys/policies/acl/oidc", {"policy": 'path "identity/oidc/token/tarn" { capabilities = ["read"] }'})
        vault.call("auth/token/roles/people", {"allowed_entity_aliases": ["*"], "allowed_policies": ["oidc"]})

    def token(self, name: str, groups: list[str]) -> str:
        """With no groups, Vault makes the claim null."""
        call = self._vault.call
        login = call("auth/token/create/people", {"entity_alias": name, "policies": ["oidc"]})["auth"]
        entity = login["entity_id"]
        call(f"identity/entity/id/{entity}", {"name": name})
        for group in {*groups, *self._groups}:
            members = self._groups.setdefault(group, set())
            (members.add if group in groups else members.discard)(entity)
            call("identity/group", {"name": group, "member_entity_ids": list(members)})
        return str(call("identity/oidc/token/tarn", token=login["client_token"])["data"]["token"])

    def rotate_key(self) -> None:
        """Later tokens have a `kid` that was not published before. Earlier ones stay valid."""
        for _ in range(2):  # Vault publishes its next key ahead of time
            self._vault.call("identity/oidc/key/tarn/rotate", {})


class FakeIssuer(LoopbackHttp):
    """It starts with the keys `rsa` and `ec`."""

    audience = "tarn"

    def __init__(self, folder: Path) -> None:
        self.requests: Counter[str] = Counter()  # by path
        self.status = 200  # any other is answered to every request
        self.published: dict[str, dict[str, str]] = {}  # the JWKS, by kid
        self._folder = folder
        self._keys: dict[str, tuple[Path, str]] = {}
        issuer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                issuer.requests[self.path] += 1
                documents = {DISCOVERY: issuer.discovery, JWKS: {"keys": list(issuer.published.values())}}
                status = issuer.status if self.path in documents else 404
                content = json.dumps(documents[self.path] if status == 200 else {}).encode()
                self.send_response_only(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        super().__init__(Handler)
        self.issuer = self.endpoint
        self.discovery = {"issuer": self.issuer, "jwks_uri": self.issuer + JWKS}
        self.add_key("rsa", "RS256")
        self.add_key("ec", "ES256")

    def add_key(self, kid: str, alg: Literal["RS256", "ES256"] = "RS256") -> None:
        """It replaces any key of that name."""
        file = self._folder / f"issuer-{kid.encode().hex()}.pem"
        _openssl("genpkey", *_NEW_KEY[alg], "-out", file)
        if alg == "RS256":
            modulus = _openssl("rsa", "-in", file, "-noout", "-modulus").decode().removeprefix("Modulus=")
            public = {"kty": "RSA", "n": _base64url(bytes.fromhex(modulus)), "e": "AQAB"}
        else:
            point = _openssl("pkey", "-in", file, "-pubout", "-outform", "DER")[-64:]
            public = {"kty": "EC", "crv": "P-256", "x": _base64url(point[:32]), "y": _base64url(point[32:])}
        self._keys[kid] = file, alg
        self.published[kid] = {"kid": kid, "use": "sig", "alg": alg, **public}

    def drop_key(self, kid: str) -> None:
        """It is no longer published, but can still sign."""
        del self.published[kid]

    def public_pem(self, kid: str) -> bytes:
        return _openssl("pkey", "-in", self._keys[kid][0], "-pubout")

    def claims(self, name: str, **more: Any) -> dict[str, Any]:
        """Those of a token that is good for an hour."""
        now = int(time.time())
        return {"iss": self.issuer, "aud": self.audience, "sub": name, "iat": now, "exp": now + 3600} | more

    def sign(
        self,
        claims: dict[str, Any],
        kid: str = "rsa",
        alg: Literal["RS256", "ES256", "HS256", "none"] | None = None,
        secret: bytes = b"",
        header: dict[str, Any] | None = None,
    ) -> str:
        """`alg` is by default the key's own. `header` changes only what the token says, and a None removes a field."""
        algorithm = alg or self._keys[kid][1]
        fields = {"typ": "JWT", "alg": algorithm, "kid": kid} | (header or {})
        fields = {name: value for name, value in fields.items() if value is not None}
        signed = ".".join(_base64url(json.dumps(part).encode()) for part in (fields, claims))
        if algorithm == "none":
            signature = b""
        elif algorithm == "HS256":
            signature = hmac.digest(secret, signed.encode(), "sha256")
        else:
            file, own = self._keys[kid]
            signature = _openssl("dgst", "-sha256", "-sign", file, stdin=signed.encode())
            if own == "ES256":
                signature = _fixed_width(signature)
        return f"{signed}.{_base64url(signature)}"
