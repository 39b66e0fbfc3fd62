"""The help desk's list pages before and after archiving, on more data than the buffer pool holds.

A page is the newest 50 tickets and the count of all. The index also holds the archived ones.
"""

import json
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from statistics import median

from bench.measure import WORKERS
from bench.report import megabytes, milliseconds, print_rows
from bench.rig import Rig
from support import helpdesk
from support.farm import Farm
from support.sql import Session

# Two fifths of the ticket table with its indexes.
POOL_BYTES_A_TICKET = 240
PAGE = 50
ASKERS = 15
TABLES = ("ticket", "ticket_log")

Filter = dict[str, object]  # the values that columns must have
Page = tuple[int, list[int]]

LISTS: dict[str, Callable[[int], Filter]] = {
    "Unassigned": lambda _: {"assigned_user_id": None},
    "Mine, by status": lambda n: {"assigned_user_id": 10 * n, "status": "open"},
    "My group's (no index)": lambda n: {"assigned_group_id": n},
    "One customer's": lambda n: {"consumer_email": f"user{n}@example.com"},
}
FILTERS = {name: [make(n + 1) for n in range(ASKERS)] for name, make in LISTS.items()}


@dataclass
class Stage:
    seconds: dict[str, float]
    file_bytes: int = 0


def _ask_sql(session: Session, wanted: Filter) -> Page:
    where = " AND ".join(f"{column} <=> %s" for column in wanted)
    ((count,),) = session.rows(f"SELECT COUNT(*) FROM ticket WHERE {where}", *wanted.values())
    rows = session.rows(
        f"SELECT id, subject, status FROM ticket WHERE {where}"
        f" ORDER BY last_process_time DESC LIMIT {PAGE}",
        *wanted.values(),
    )
    return count, [row[0] for row in rows]


def _clause(column: str, value: object) -> object:
    if value is None:
        return {"bool": {"must_not": {"exists": {"field": column}}}}
    return {"term": {f"{column}.keyword" if column == "consumer_email" else column: value}}


def _ask_index(link: HTTPConnection, index: str, wanted: Filter) -> Page:
    body = {
        "query": {"bool": {"filter": [_clause(*each) for each in wanted.items()]}},
        "sort": {"last_process_time": "desc"},
        "size": PAGE,
        "_source": ["id", "subject", "status"],
        "track_total_hits": True,
    }
    link.request(
        "POST", f"/{index}/_search", json.dumps(body), {"Content-Type": "application/json"}
    )
    hits = json.load(link.getresponse())["hits"]
    return hits["total"]["value"], [hit["_source"]["id"] for hit in hits["hits"]]


def _expected(farm: Farm, where: str) -> dict[str, list[Page]]:
    columns = ", ".join({column for filters in FILTERS.values() for column in filters[0]})
    tickets = farm.hot.records(
        f"SELECT id, {columns} FROM ticket WHERE {where} ORDER BY last_process_time DESC"
    )

    def page(wanted: Filter) -> Page:
        keys = [ticket["id"] for ticket in tickets if wanted.items() <= ticket.items()]
        return len(keys), keys[:PAGE]

    return {name: list(map(page, filters)) for name, filters in FILTERS.items()}


def _time_lists(
    ask: Callable[[Filter], Page], expected: dict[str, list[Page]], passes: int = 1
) -> dict[str, float]:
    """The lists take turns, as they share the buffer pool. Only the last pass counts."""
    seconds: dict[str, list[float]] = {name: [] for name in LISTS}
    for asker in [*range(ASKERS)] * passes:
        for name, filters in FILTERS.items():
            began = time.monotonic()
            page = ask(filters[asker])
            seconds[name].append(time.monotonic() - began)
            assert page == expected[name][asker], (name, page, expected[name][asker])
    return {name: median(each[-ASKERS:]) for name, each in seconds.items()}


def _measure_sql(rig: Rig, farm: Farm, expected: dict[str, list[Page]]) -> Stage:
    """The restart also ends the writing that archiving or a rebuild has left to do."""
    farm.hot.execute(f"ANALYZE TABLE {', '.join(TABLES)}; SET GLOBAL innodb_fast_shutdown = 0")
    with rig.buffer_pool(rig.tickets * POOL_BYTES_A_TICKET):
        seconds = _time_lists(partial(_ask_sql, farm.hot.session()), expected)
    folder = rig.sql.folder / "data" / farm.hot.name
    return Stage(seconds, sum((folder / f"{table}.ibd").stat().st_size for table in TABLES))


def report(rig: Rig) -> None:
    with rig.farm(rig.tickets) as farm:
        of_all, of_hot = _expected(farm, "TRUE"), _expected(farm, f"NOT ({helpdesk.COLD})")
        before = _measure_sql(rig, farm, of_all)
        farm.set_up(helpdesk.config(), poll=None)
        for job in ("archive", "sync"):
            farm.start("work", "--drain", "--only", job, "--workers", WORKERS).wait(timeout=3600)
        after = _measure_sql(rig, farm, of_hot)
        farm.hot.execute(f"OPTIMIZE TABLE {', '.join(TABLES)}")
        rebuilt = _measure_sql(rig, farm, of_hot)
        farm.index.refresh()
        with closing(HTTPConnection("127.0.0.1", farm.index.server.port)) as link:
            searched = Stage(_time_lists(partial(_ask_index, link, farm.index.name), of_all, 10))

    def cells(name: str) -> list[str]:
        times = [stage.seconds[name] for stage in (before, after, rebuilt, searched)]
        return [f"{milliseconds(each)} ({each / times[0]:.2f})" for each in times]

    sizes = [stage.file_bytes for stage in (before, after, rebuilt)]
    title = f"{rig.tickets:,} tickets, a pool of {megabytes(rig.tickets * POOL_BYTES_A_TICKET)}"
    print_rows(
        [title, "Before (1.00)", "Archived", "Archived and rebuilt", "Through search"],
        [
            *([name, *cells(name)] for name in LISTS),
            ["The hot files", *(f"{megabytes(s)} ({s / sizes[0]:.2f})" for s in sizes), ""],
        ],
    )
