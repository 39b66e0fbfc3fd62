"""Each command that ends by itself, on a small help desk and on one a hundred times as large."""

import time
from dataclasses import dataclass

from bench.measure import WORKERS, server_work, wall_seconds
from bench.report import milliseconds, print_rows
from bench.rig import Rig
from support import helpdesk
from support.farm import Farm
from support.process import Process


@dataclass
class Cost:
    seconds: float
    rows_read: int


class Tour:
    """Takes one farm through its life, and keeps what each command cost."""

    def __init__(self, farm: Farm, tickets: int) -> None:
        self.costs: dict[str, Cost] = {}
        self._farm = farm
        self._tickets = tickets
        cold = farm.hot.rows(f"SELECT id, consumer_email FROM ticket WHERE {helpdesk.COLD}")
        self._cold_count = len(cold)
        (self._key, self._email), (self._other_key, _) = cold[:2]

    def _run(self, name: str, *args: object, times: int = 1) -> Process:
        """The best of `times`, for a command that changes nothing. `args` follow the name's."""
        words = name.partition(" (")[0].split()
        costs = []
        for _ in range(times):
            with server_work(self._farm.hot) as work:
                began = time.monotonic()
                process = self._farm.start(*words, *args)
                seconds = wall_seconds(process, began)
            process.wait()
            costs.append(Cost(seconds, work.rows_read))
        self.costs[name] = min(costs, key=lambda cost: cost.seconds)
        return process

    def _ask(self, name: str, *args: object) -> Process:
        return self._run(name, *args, times=3)

    def set_up(self) -> None:
        farm = self._farm
        url = f"mysql://root@127.0.0.1:{farm.hot.server.port}/{farm.hot.name}"
        assert "ticket_log" in self._ask("init", url, "ticket").stdout
        farm.configure(helpdesk.config(), poll=None)
        self._ask("check")
        assert f" {self._cold_count} rows" in self._run("plan").stdout
        self._run("setup")
        self._ask("setup (again)")
        self._run("pause")
        self._run("resume", "sync")
        assert farm.status()
        self._ask("signal")

    def sync(self) -> None:
        farm, key = self._farm, self._key
        self._run("work --drain (backfill)", "--workers", WORKERS)
        assert farm.index.count() == self._tickets
        self._ask("work --drain (nothing to do)")
        self._ask("wait")
        assert self._ask("get (hot)", "ticket", key).json()["id"] == key
        assert self._ask("find (hot)", "ticket", f"consumer_email={self._email}").json_lines()
        assert len(self._ask("search", "ticket", "status:closed", "--limit=5").json_lines()) == 5
        self._run("verify (all hot)")
        assert self._run("mark (one)", "ticket", "sync", key).stdout.endswith(" 1 marked\n")
        marked = self._run("mark (all)", "ticket", "archive").stdout
        assert marked.endswith(f" {self._tickets} marked\n"), marked
        self._ask("status (all flagged)")

    def archive(self) -> None:
        farm, key = self._farm, self._key
        farm.run("resume", "archive")
        self._run("work --drain (archive and sync)", "--workers", WORKERS)
        assert farm.cold.count("ticket") == self._cold_count
        self._ask("status (drained)")
        self._ask("parked")
        self._ask("retry")
        assert self._ask("get (archived)", "ticket", key).json()["frostline_archived"]
        assert self._ask("find --archived", "ticket", f"consumer_email={self._email}").json_lines()
        self._run("verify (most archived)")
        self._run("reindex", "ticket")
        assert farm.index.count() == self._tickets

    def leave(self) -> None:
        farm = self._farm
        farm.run("pause", "archive")
        self._run("erase (one)", "ticket", self._other_key, "--yes")
        self._run("restore (one)", "ticket", self._key)
        self._run("restore --all", "ticket")
        assert farm.hot.count("ticket") == self._tickets - 1
        self._run("teardown")
        assert farm.cold.count("ticket") == 0


def _take_tour(rig: Rig, tickets: int) -> dict[str, Cost]:
    with rig.farm(tickets) as farm:
        tour = Tour(farm, tickets)
        for stage in (tour.set_up, tour.sync, tour.archive, tour.leave):
            stage()
        return tour.costs


def report(rig: Rig) -> None:
    sizes = (rig.tickets // 400, rig.tickets // 4)
    small, large = (_take_tour(rig, tickets) for tickets in sizes)
    print_rows(
        ["Command", *(f"{size:,} tickets" for size in sizes), "Ratio", "Rows read", "Ratio"],
        [
            [
                name,
                milliseconds(small[name].seconds),
                milliseconds(cost.seconds),
                f"{cost.seconds / small[name].seconds:.1f}",
                f"{cost.rows_read:,}",
                f"{max(cost.rows_read, 1) / max(small[name].rows_read, 1):.1f}",
            ]
            for name, cost in large.items()
        ],
    )
