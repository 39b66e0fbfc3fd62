"""A real replica of one farm's hot database."""

import secrets

from support.farm import Farm
from support.servers import Server
from support.sql import Database, connect
from support.tcp_proxy import TcpProxy
from support.waiting import eventually


class Replica:
    """Make it while the hot database is empty. `url` leads through `proxy`."""

    def __init__(self, farm: Farm, server: Server, flavor: str) -> None:
        self._farm = farm
        self._mariadb = flavor == "mariadb"
        self._user = f"{farm.name}_replica"
        self._password = secrets.token_hex(8)
        self.database = Database(server, farm.name)
        self.proxy = TcpProxy(server.port)
        self.address = f"127.0.0.1:{self.proxy.port}/{farm.name}"
        self.url = f"mysql://{self._user}:{self._password}@{self.address}"
        self.database.create()
        self.database.execute("CREATE USER %s IDENTIFIED BY %s", self._user, self._password)
        self._follow()

    def _follow(self) -> None:
        hot = self._farm.hot
        self.database.execute(
            f"SET GLOBAL replicate_do_db = '{hot.name}'"
            if self._mariadb
            else f"CHANGE REPLICATION FILTER REPLICATE_DO_DB = ({hot.name})"
        )
        file, position = self._source_position()
        self._change(
            HOST="127.0.0.1",
            PORT=hot.server.port,
            USER="root",
            LOG_FILE=file,
            LOG_POS=position,
            DELAY=0,
        )
        self.start()

    def _source_position(self) -> tuple[str, int]:
        query = "SHOW MASTER STATUS" if self._mariadb else "SHOW BINARY LOG STATUS"
        file, position, *_ = self._farm.hot.rows(query)[0]
        return file, position

    def _change(self, **options: object) -> None:
        command, word = ("MASTER", "MASTER") if self._mariadb else ("REPLICATION SOURCE", "SOURCE")
        settings = ", ".join(f"{word}_{name} = %s" for name in options)
        self.database.execute(f"CHANGE {command} TO {settings}", *options.values())

    def start(self) -> None:
        self.database.execute("START REPLICA")
        self.catch_up()

    def stop(self) -> None:
        self.database.execute("STOP REPLICA")

    def forget_source(self) -> None:
        self.stop()
        self.database.execute("RESET REPLICA ALL")

    def delay(self, seconds: int) -> None:
        """It keeps replicating, that far behind."""
        self.database.execute("STOP REPLICA SQL_THREAD" if not self._mariadb else "STOP REPLICA")
        self._change(DELAY=seconds)
        self.database.execute("START REPLICA")
        column = "Slave_IO_Running" if self._mariadb else "Replica_IO_Running"
        eventually(lambda: str(self.database.records("SHOW REPLICA STATUS")[0][column]) == "Yes")

    def catch_up(self) -> None:
        wait = "MASTER_POS_WAIT" if self._mariadb else "SOURCE_POS_WAIT"
        events = self.database.value(f"SELECT {wait}(%s, %s, 60)", *self._source_position())
        assert events not in (None, -1), self.database.records("SHOW REPLICA STATUS")

    def grant(self) -> None:
        """Gives its account what `setup --print` lists for it."""
        self.catch_up()
        printed = self._farm.run("setup", "--print", account="root").stdout
        for section in printed.split("-- On ")[1:]:
            if section.startswith(f"mysql://{self.address}"):
                for line in section.split("\n"):
                    if line.startswith("-- GRANT "):
                        self.database.execute(line[3:].replace("frostline_worker", self._user))

    def revoke(self, privilege: str, table: str = "*.*") -> None:
        self.database.execute(f"REVOKE {privilege} ON {table} FROM {self._user}")

    def revoke_monitoring(self) -> None:
        self.revoke("SLAVE MONITOR" if self._mariadb else "REPLICATION CLIENT")

    def close(self) -> None:
        self.proxy.close()
        self.forget_source()
        self.database.drop()
        with connect(self.database.server) as session:
            session.execute("DROP USER %s", self._user)
