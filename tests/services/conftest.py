import pytest

from bench.servers import Minio, Postgres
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
