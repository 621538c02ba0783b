"""A small lake with a policy, and the ways into it."""

import http.client
import json
import subprocess
import urllib.parse

import psycopg
import yaml
from pyiceberg.catalog.rest import RestCatalog

from bench.install import need
from bench.servers import wait_until
from harness.live import Served

PII = {"confidentiality": "pii"}

CUSTOMERS = [
    {"id": 1, "name": "Anke", "email": "anke@mail.example", "card": "4111222233330001", "born": "1990-05-17",
     "country": "DE", "ssn": "078-05-1120"},
    {"id": 2, "name": "Basile", "email": "basile@mail.example", "card": "4111222233330002", "born": "1985-11-02",
     "country": "FR", "ssn": "078-05-1121"},
    {"id": 3, "name": "Carlotta", "email": "carlotta@mail.example", "card": "4111222233330003", "born": "1971-02-28",
     "country": "US", "ssn": "078-05-1122"},
]  # fmt: skip

ANALYST = {
    "read": ["gold.*", {"tags": {"domain": "sales"}}],
    "hide": ["silver.customers.ssn"],
    "masks": [
        {"tags": PII, "with": "null"},
        {"column": "silver.customers.card", "with": "last4"},
        {"column": "silver.customers.born", "with": "year"},
    ],
    "row_filters": {"silver.customers": "country IN ('DE', 'FR')"},
}
EVERYTHING = {"read": ["*", "ops.*"]}

# What ANALYST must never learn.
SECRETS = ["mail.example", "411122223333", "078-05", "05-17", "Carlotta"]
SOURCE_COLUMNS = "id, name, email, card, born, country"


def write_policy(project, roles, **keys):
    project.write("policies.yml", yaml.safe_dump({"roles": roles, **keys}, sort_keys=False))


def make_customers(project, **keys):
    """`silver.customers`, in the domain `sales`, with `email` tagged as PII."""
    schema = [
        {"name": "id", "type": "long"},
        {"name": "name", "type": "string"},
        {"name": "email", "type": "string", "tags": PII},
        {"name": "card", "type": "string"},
        {"name": "born", "type": "date"},
        {"name": "country", "type": "string"},
        {"name": "ssn", "type": "string"},
    ]
    project.table("customers", **{"key": ["id"], "domain": "sales", "schema": schema, **keys})
    project.land("customers", *CUSTOMERS)


def rows_as(project, role, query):
    return [tuple(row.values()) for row in json.loads(project.tarn("sql", "--as", role, "--json", query).stdout)]


def refusal_as(project, role, query):
    result = project.tarn("sql", "--as", role, "--json", query, expect=1)
    return result.stdout + result.stderr


def credential(project, name, *roles, expires="1d"):
    options = [word for role in roles or [name] for word in ("--role", role)]
    return project.tarn("credential", "create", name, *options, "--expires", expires).stdout.strip()


def outside_view(name, sql, *columns):
    fields = [{"id": n + 1, "name": column, "type": "string", "required": False} for n, column in enumerate(columns)]
    version = {
        "version-id": 1,
        "schema-id": 0,
        "timestamp-ms": 1,
        "summary": {},
        "default-namespace": ["marts"],
        "representations": [{"type": "sql", "sql": sql, "dialect": "duckdb"}],
    }
    return {"name": name, "schema": {"type": "struct", "fields": fields}, "view-version": version}


class Answer:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.content = response.read()

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def message(self):
        return self.json["error"]["message"]

    def __repr__(self):
        return f"{self.status} {self.content[:2000]!r}"


class Gateway(Served):
    """`tarn serve` with both protocols. `secrets` has a credential for each of `roles`, under its name."""

    def __init__(self, project, *roles, tls=None):
        self.project = project
        self.secrets = {role: credential(project, role) for role in roles}
        self._tls = tls
        super().__init__(project, "--postgres-listen", "127.0.0.1:0")
        self.port = urllib.parse.urlsplit(self.url).port
        self.postgres_port = int(self.process.stdout.readline().rpartition(":")[2])

    def connection(self):
        if self._tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls, timeout=120)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def call(self, who, method, path, body=None, **headers):
        """`who` is a role, a bearer token or None. A body that is not text is sent as JSON."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if who is not None:
            headers["Authorization"] = f"Bearer {self.secrets.get(who, who)}"
        if body is not None and not isinstance(body, str | bytes):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        connection = self.connection()
        try:
            connection.request(method, path, body.encode() if isinstance(body, str) else body, headers)
            return Answer(connection.getresponse())
        finally:
            connection.close()

    def ok(self, who, method, path, body=None):
        answer = self.call(who, method, path, body)
        assert answer.status in (200, 204), answer
        return answer.json if answer.content else None

    def sql(self, who, query):
        return [tuple(row.values()) for row in self.ok(who, "POST", "/api/sql", query)]

    def load(self, who, table):
        space, name = table.split(".")
        return self.call(who, "GET", f"/v1/namespaces/{space}/tables/{name}")

    def postgres_url(self, who):
        return f"postgresql://someone:{self.secrets.get(who, who)}@127.0.0.1:{self.postgres_port}/shop"

    def postgres(self, who, **options):
        return psycopg.connect(self.postgres_url(who), **{"autocommit": True, **options})

    def psql(self, who, *commands, options=("--no-align", "--tuples-only")):
        program = [need("services") / "bin/psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", *options]
        arguments = [f"--command={command}" for command in commands]
        result = subprocess.run(
            [*program, *arguments, self.postgres_url(who)], capture_output=True, text=True, check=False
        )
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
        return result.stdout

    def pyiceberg(self, role):
        settings = {"credential": f"{role}:{self.secrets[role]}", "oauth2-server-uri": f"{self.url}/v1/oauth/tokens"}
        return RestCatalog(role, uri=self.url, **settings)

    def change_policy(self, roles, **keys):
        """Returns once it holds."""
        loads = self.log.count("loaded again")
        write_policy(self.project, roles, **keys)
        wait_until(lambda: self.log.count("loaded again") > loads, "the new policy")
