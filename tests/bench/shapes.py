"""Backfill and archiving on odd shapes of data, and across a slow link, beside a plain shape."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from bench import schemas
from bench.measure import Result, Work, drain, server_work
from bench.report import megabytes, print_rows
from bench.rig import Rig
from support import oracle
from support.farm import Farm
from support.tcp_proxy import TcpProxy

DELAY = 0.002
WARMING_RUNS = 5


class SlowLink(TcpProxy):
    """Adds `delay` to each round trip. What arrives meanwhile goes on in one piece."""

    def __init__(self, server_port: int, delay: float) -> None:
        self._delay = delay
        super().__init__(server_port)

    def _requests(self, client: socket.socket) -> Iterator[tuple[bytes, bytes]]:
        while client.recv(1, socket.MSG_PEEK):
            time.sleep(self._delay)
            data = client.recv(1 << 22)
            yield data, data


@dataclass
class Run:
    result: Result
    work: Work
    row_bytes: float


def _rows_in(document: Any) -> int:
    children = [value for value in document.values() if isinstance(value, list)]
    return 1 + sum(_rows_in(child) for each in children for child in each)


class Trial:
    """One shape, loaded once for both jobs. Without a `delay` the links are direct."""

    def __init__(self, farm: Farm, schema: schemas.Schema, links: ExitStack, delay: float | None):
        def address(port: int) -> str:
            if delay is not None:
                port = links.enter_context(closing(SlowLink(port, delay))).port
            return f"127.0.0.1:{port}"

        self._farm = farm
        self._schema = schema
        self._sql = f"mysql://root@{address(farm.hot.server.port)}"
        self._search = f"http://{address(farm.index.server.port)}"
        self._broker = f"amqp://guest:guest@{address(farm.queue.server.port)}"
        farm.hot.execute(";".join(["SET sql_log_bin = 0", *schema.statements]))
        farm.hot.execute(f"ANALYZE TABLE {', '.join(schema.tables)}")
        self._rows = sum(map(farm.hot.count, schema.tables))
        self._bytes = farm.hot.value(
            "SELECT SUM(data_length) FROM information_schema.tables WHERE table_schema = DATABASE()"
        )

    def _drain(self, job: str, name: str, rows: int) -> Run:
        with server_work(self._farm.hot) as work:
            return Run(drain(self._farm, job, name, rows), work, int(self._bytes) / self._rows)

    def _set_up(self, **job: object) -> None:
        config = {"entities": {"item": self._schema.relations | job}}
        source = f"{self._sql}/{self._farm.hot.name}"
        self._farm.set_up(config, source=source, broker=self._broker, poll=None)

    def backfill(self, name: str) -> Run:
        farm, rows = self._farm, self._rows
        self._set_up(search={"url": self._search})
        run = self._drain("sync", name, rows)
        assert sum(map(_rows_in, farm.index.documents().values())) == rows, name
        farm.index.drop()
        return run

    def archive(self, name: str) -> Run:
        farm, tables = self._farm, self._schema.tables
        leave = [oracle.digest(farm.hot, table, "cold") for table in tables]
        stay = [farm.hot.count(table, "NOT cold") for table in tables]
        self._set_up(archive={"when": "cold", "to": f"{self._sql}/{farm.cold.name}"})
        run = self._drain("archive", name, sum(count for count, _ in leave))
        assert [oracle.digest(farm.cold, table) for table in tables] == leave, name
        assert [farm.hot.count(table) for table in tables] == stay, name
        return run


def _print(job: str, runs: list[Run]) -> None:
    print_rows(
        [job, "Rows", "Rows/s", "To plain", "Data/s", "Statements", "Reads a row", "Peak RSS"],
        [
            [
                run.result.name,
                f"{run.result.items:,}",
                f"{run.result.rate:,.0f}",
                f"{run.result.rate / runs[0].result.rate:.2f}",
                megabytes(run.result.rate * run.row_bytes),
                f"{run.work.statements:,}",
                f"{run.work.rows_read / run.result.items:.1f}",
                megabytes(max(run.result.peak_bytes)),
            ]
            for run in runs
        ],
    )


def report(rig: Rig) -> None:
    cases = [
        *[("a run to warm the search server up", schemas.plain, None)] * WARMING_RUNS,
        ("Plain: four children, integer keys", schemas.plain, None),
        *((name, make, None) for name, make in schemas.SCHEMAS.items()),
        ("Plain, through a relay", schemas.plain, 0),
        (f"Plain, {DELAY * 1000:.0f} ms to each server", schemas.plain, DELAY),
        ("1% cold rows in a big table", schemas.mostly_hot, None),
    ]
    backfills, archives = [], []
    for name, make, delay in cases:
        with rig.farm() as farm, ExitStack() as links:
            trial = Trial(farm, make(rig.tickets * 3 // 4), links, delay)
            if make is not schemas.mostly_hot:
                backfills.append(trial.backfill(name))
            archives.append(trial.archive(name))
    _print("Backfill", backfills[WARMING_RUNS:])
    _print("Archive", archives[WARMING_RUNS:])
