"""A backfill's client CPU, beside that of the loop that one would write in its place."""

import json
import time

from bench.measure import BATCH, WORKERS, Result, timed
from bench.report import print_rows
from bench.rig import Rig
from bench.sync import backfill, record
from support import helpdesk, oracle
from support.farm import Farm
from support.sql import Session

LOGS_BY_TICKET = helpdesk.LOGS.replace("ORDER BY id", "WHERE ticket_id IN %s ORDER BY id")


def _read_batch(session: Session, after: int) -> list[dict[str, object]]:
    """One query a table."""
    page = f"{helpdesk.TICKETS} WHERE id > {after} ORDER BY id LIMIT {BATCH}"
    tickets = {ticket["id"]: ticket for ticket in session.records(page)}
    if not tickets:
        return []
    wanted = list({ticket["customer_id"] for ticket in tickets.values()})
    rows = session.records("SELECT id, name, tier FROM customer WHERE id IN %s", wanted)
    customers = {row.pop("id"): row for row in rows}
    for ticket in tickets.values():
        ticket.update(logs=[], customer=customers[ticket["customer_id"]], frostline_archived=False)
    for log in session.records(LOGS_BY_TICKET, list(tickets)):
        tickets[log["ticket_id"]]["logs"].append(log)
    return list(tickets.values())


def _python_loop(farm: Farm, tickets: int) -> Result:
    session, after = farm.hot.session(), 0
    encode = json.JSONEncoder(default=float, ensure_ascii=False, separators=(",", ":")).encode
    began = time.process_time()
    with timed("A batched loop in Python, on PyMySQL", tickets) as result:
        while batch := _read_batch(session, after):
            body = "".join(f'{{"index":{{"_id":{doc["id"]}}}}}\n{encode(doc)}\n' for doc in batch)
            reply = farm.index.request("POST", "/_bulk?filter_path=errors", body.encode())
            assert not reply["errors"]
            after = int(str(batch[-1]["id"]))
    result.cpu_seconds = time.process_time() - began
    return result


def report(rig: Rig) -> None:
    tickets = rig.tickets // 2
    with rig.farm(tickets) as farm:
        ours = backfill(farm, f"Frostline, {WORKERS} workers", tickets)
        written, definition = farm.index.documents(), record(farm.index).definition
        farm.index.drop()
        farm.index.request("PUT", "", definition)
        loop = _python_loop(farm, tickets)
        assert len(written) == tickets
        oracle.assert_same_documents(written, farm.index.documents())
    cpu = {result.name: result.cpu_seconds or 0 for result in (loop, ours)}
    print_rows(
        [f"Backfill of {tickets:,} documents", "Client CPU a document", "Ratio to the loop"],
        [
            [name, f"{seconds / tickets * 1e6:.1f} µs", f"{seconds / cpu[loop.name]:.3f}"]
            for name, seconds in cpu.items()
        ],
    )
