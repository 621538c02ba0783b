import pytest

from bench.peers.rest_catalog import RestCatalog
from bench.servers import Minio, Postgres
from harness.glue import Glue
from harness.live import Mirror


@pytest.fixture(scope="session")
def postgres():
    with Postgres(fsync="off") as server:
        yield server


@pytest.fixture
def own_postgres():
    """For a test that stops it, or needs it quiet."""
    with Postgres(fsync="off") as server:
        yield server


@pytest.fixture
def database(postgres):
    made = postgres.new_database()
    yield made
    made.execute(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots "
        "WHERE database = current_database() AND NOT active"
    )


@pytest.fixture
def mirror(project, database):
    return Mirror(project, database)


@pytest.fixture(scope="session")
def minio():
    with Minio() as server:
        yield server


@pytest.fixture
def bucket(minio, project):
    project.env |= minio.environment
    return minio.new_bucket()


@pytest.fixture(scope="session")
def rest_server(minio):
    with RestCatalog(minio) as server:
        yield server


@pytest.fixture
def rest(rest_server):
    rest_server.clear()
    return rest_server


@pytest.fixture(scope="session")
def glue_server():
    with Glue() as server:
        yield server


@pytest.fixture
def glue(glue_server):
    glue_server.clear()
    return glue_server
