"""Ten million waiting sync flags, as after a long outage, beside a tenth as many."""

import time
from dataclasses import dataclass

from bench.measure import Result, drain, server_work, wall_seconds
from bench.report import megabytes, milliseconds, print_rows
from bench.rig import Rig
from support import helpdesk
from support.farm import Farm


@dataclass
class Recovery:
    status_seconds: float
    drained: Result
    rows_read: int


def _pile_up(farm: Farm, tickets: int, changes: int) -> None:
    """Each ticket changes once, and has the flags of that many changes, far apart."""
    session = farm.hot.session()
    session.execute(f"SET sql_log_bin = 0; UPDATE ticket SET subject = 'changed {changes} times'")
    for _ in range(changes - 1):
        session.execute("INSERT INTO frostline_sync_ticket (row_key) SELECT id FROM ticket")
    assert farm.hot.count("frostline_sync_ticket") == tickets * changes


def _recover(farm: Farm, tickets: int, changes: int) -> Recovery:
    _pile_up(farm, tickets, changes)
    began = time.monotonic()
    status = farm.start("status")
    status_seconds = wall_seconds(status, began)
    status.wait()
    with server_work(farm.hot) as work:
        drained = drain(farm, "sync", f"{tickets * changes:,} flags", tickets * changes)
    assert farm.hot.count("frostline_sync_ticket") == 0
    farm.index.refresh()
    query = {"query": {"term": {"subject.keyword": f"changed {changes} times"}}}
    assert farm.index.request("POST", "/_count", query)["count"] == tickets
    return Recovery(status_seconds, drained, work.rows_read)


def report(rig: Rig) -> None:
    tickets = rig.tickets // 10
    with rig.farm(tickets) as farm:
        farm.set_up(helpdesk.config(archive=False), poll=None)
        farm.drain()
        recoveries = [_recover(farm, tickets, changes) for changes in (50, 500)]
    title = f"Waiting, on {tickets:,} tickets"
    print_rows(
        [title, "`status`", "Drained in", "Flags/s", "Ratio", "Rows read a flag", "Peak RSS"],
        [
            [
                each.drained.name,
                milliseconds(each.status_seconds),
                f"{each.drained.seconds:.1f} s",
                f"{each.drained.rate:,.0f}",
                f"{each.drained.rate / recoveries[0].drained.rate:.2f}",
                f"{each.rows_read / each.drained.items:.1f}",
                megabytes(max(each.drained.peak_bytes)),
            ]
            for each in recoveries
        ],
    )
