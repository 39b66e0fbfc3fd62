"""What each mode of capture costs the application's single-row writes."""

import random
import statistics
import time

from bench.capture import load_items
from bench.report import print_rows
from bench.rig import Rig
from support.capture import FLAG_COLUMN, MODES, settings
from support.farm import Farm
from support.sql import Session

# A disk's speed drifts by more than any mode costs, so the modes take short turns in random order.
WRITES_A_TURN = 10
# Tables that Frostline does not capture. The second shows the error of the method.
YARDSTICKS = {
    "nothing": "No capture",
    "control": "No capture, again",
    "limit": "The limit: a trigger that only inserts the key",
}
LEAST_TRIGGER = """
    CREATE TABLE least_flags LIKE frostline_sync_by_triggers;
    CREATE TRIGGER least AFTER UPDATE ON by_limit FOR EACH ROW
        INSERT INTO least_flags (row_key) VALUES (NEW.id)"""


def _take_turn(session: Session, mode: str, first_key: int) -> float:
    mark = f", {FLAG_COLUMN} = 1" if mode == "column" else ""
    began = time.monotonic()
    for key in range(first_key, first_key + WRITES_A_TURN):
        session.execute("BEGIN")
        session.execute(f"UPDATE by_{mode} SET stars = stars + 1{mark} WHERE id = {key}")
        if mode == "app":
            session.execute(f"INSERT INTO frostline_sync_by_app (row_key) VALUES ('{key}')")
        session.execute("COMMIT")
    return time.monotonic() - began


def _take_turns(farm: Farm, modes: list[str], keys: range) -> dict[str, list[float]]:
    session, dice = farm.hot.session(), random.Random(1)
    seconds: dict[str, list[float]] = {mode: [] for mode in modes}
    for first_key in keys[::WRITES_A_TURN]:
        for mode in dice.sample(modes, len(modes)):
            seconds[mode].append(_take_turn(session, mode, first_key))
    return seconds


def _beside_a_watcher(farm: Farm, keys: range) -> dict[str, list[float]]:
    """A watcher reads every table's writes, so it is frozen for the yardstick, in long turns."""
    watcher = farm.start("watch")
    watcher.wait_for_log("leads")
    seconds: dict[str, list[float]] = {"nothing": [], "binlog": []}
    for first in range(0, len(keys), 50 * WRITES_A_TURN):
        turn = keys[first : first + 50 * WRITES_A_TURN]
        farm.run("watch", "--drain")
        seconds["binlog"].append(sum(_take_turns(farm, ["binlog"], turn)["binlog"]))
        farm.run("watch", "--drain")
        watcher.freeze()
        seconds["nothing"].append(sum(_take_turns(farm, ["nothing"], turn)["nothing"]))
        watcher.thaw()
    watcher.stop()
    return seconds


def _row(mode: str, seconds: dict[str, list[float]], writes: int) -> list[str]:
    ratios = [bare / own for bare, own in zip(seconds["nothing"], seconds[mode], strict=True)]
    return [
        YARDSTICKS.get(mode, f"By {mode}"),
        f"{writes / sum(seconds[mode]):,.0f}",
        f"{statistics.median(ratios):.3f}",
    ]


def _check(farm: Farm, writes: int) -> None:
    for mode in MODES:
        assert farm.hot.value(f"SELECT SUM(stars) FROM by_{mode}") == writes
    for flags in ("frostline_sync_by_triggers", "frostline_sync_by_app", "least_flags"):
        assert farm.hot.count(flags) == writes
    assert farm.hot.count("by_column", FLAG_COLUMN) == writes
    paged = "SELECT IFNULL(SUM(weight), 0) FROM frostline_bulk_by_binlog WHERE lane = 0"
    assert farm.hot.value(paged) + farm.hot.count("frostline_sync_by_binlog") >= writes


def report(rig: Rig) -> None:
    writes = rig.tickets // 40 // WRITES_A_TURN * WRITES_A_TURN
    keys = range(1, writes + 1)
    with rig.farm() as farm:
        for mode in (*YARDSTICKS, *MODES):
            flag = f", {FLAG_COLUMN} BOOL DEFAULT 0, INDEX ({FLAG_COLUMN})"
            load_items(farm, f"by_{mode}", writes, flag if mode == "column" else "")
        farm.set_up({"entities": {f"by_{mode}": {"search": settings(mode)} for mode in MODES}})
        farm.hot.execute(LEAST_TRIGGER)
        watched = _beside_a_watcher(farm, keys)
        seconds = _take_turns(
            farm, [*YARDSTICKS, *(mode for mode in MODES if mode != "binlog")], keys
        )
        _check(farm, writes)
    print_rows(
        [f"{writes:,} writes each", "Writes/s", "Ratio to no capture, median of turns"],
        [*(_row(mode, seconds, writes) for mode in seconds), _row("binlog", watched, writes)],
    )
