"""Backfill and archiving at ten times the size, with the buffer pool in proportion."""

from bench.measure import Result, drain
from bench.report import megabytes, print_rows
from bench.rig import Rig
from bench.sync import backfill
from support import helpdesk
from support.farm import Farm
from support.sql import Database

# About 1.7 times what a ticket and its logs take, with their indexes.
POOL_BYTES_A_TICKET = 2560


def _totals(database: Database) -> list[int]:
    """Each table's count and sum of keys. The part `archive` compares every value."""
    both = [f"(SELECT COUNT(*), IFNULL(SUM(id), 0) FROM {t}) {t}" for t in ("ticket", "ticket_log")]
    query = " UNION ALL ".join(f"SELECT * FROM {each}" for each in both)
    return [int(figure) for row in database.rows(query) for figure in row]


def _archive(farm: Farm) -> Result:
    before, tickets = _totals(farm.hot), farm.hot.count("ticket", helpdesk.COLD)
    farm.set_up(helpdesk.config(search=False), poll=None)
    result = drain(farm, "archive", "Archive, rows", 0)
    hot, cold = _totals(farm.hot), _totals(farm.cold)
    assert [stayed + left for stayed, left in zip(hot, cold, strict=True)] == before
    assert (cold[0], farm.hot.count("ticket", helpdesk.COLD)) == (tickets, 0)
    result.items = cold[0] + cold[2]
    return result


def _measure(rig: Rig, tickets: int) -> tuple[Result, Result]:
    with rig.buffer_pool(tickets * POOL_BYTES_A_TICKET), rig.farm(tickets) as farm:
        filled = backfill(farm, "Backfill, documents", tickets)
        assert farm.index.count() == tickets
        # Or its merges would go on beside the archiving.
        farm.index.drop()
        return filled, _archive(farm)


def report(rig: Rig) -> None:
    with rig.farm(rig.tickets // 2) as farm:
        backfill(farm, "a first backfill, to warm the search server up", 0)
    sizes = (rig.tickets, 10 * rig.tickets)
    rows = []
    for pair in zip(*(_measure(rig, tickets) for tickets in sizes), strict=True):
        rates, peaks = [each.rate for each in pair], [max(each.peak_bytes) for each in pair]
        name = pair[0].name
        rows.append([f"{name}/s", *(f"{r:,.0f}" for r in rates), f"{rates[1] / rates[0]:.2f}"])
        rows.append(["Peak RSS of a worker", *map(megabytes, peaks), f"{peaks[1] / peaks[0]:.2f}"])
    pools = [megabytes(tickets * POOL_BYTES_A_TICKET) for tickets in sizes]
    print_rows(
        ["Tickets", *(f"{tickets:,}" for tickets in sizes), "Ratio"],
        [["Buffer pool", *pools, ""], *rows],
    )
