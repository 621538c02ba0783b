"""Glue on loopback, as moto imitates it."""

from harness.moto_server import Moto


class Glue(Moto):
    """It holds its databases in memory, so they do not outlive `kill()`."""

    def __init__(self) -> None:
        super().__init__("glue", probe="get_databases")

    def clear(self) -> None:
        """Drops every database with its tables, and leaves their files."""
        for database in self.client.get_databases()["DatabaseList"]:
            self.client.delete_database(Name=database["Name"])
