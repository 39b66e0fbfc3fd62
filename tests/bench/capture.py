"""How fast the watcher catches up with the binlog."""

import subprocess

from bench.measure import Result, timed, watch_memory
from bench.report import print_table
from bench.rig import Rig
from support import blog
from support.capture import settings
from support.farm import Farm

CHANGES = 1_000_000
ROWS_TO_A_TRANSACTION = 1000


def load_items(farm: Farm, table: str, rows: int, more: str = "") -> None:
    farm.hot.execute(f"""
        CREATE TABLE {table} (id INT PRIMARY KEY, title VARCHAR(80), stars INT, at DATETIME{more});
        INSERT INTO {table} (id, title, stars, at)
        SELECT n, CONCAT('the title of number ', n), 0, NOW() FROM {blog.numbers(rows)}""")


def _decode(farm: Farm, first_file: str, changes: int) -> Result:
    logs = sorted((farm.hot.server.folder / "data").glob("binlog.0*"))
    with timed("mariadb-binlog -v", changes) as result:
        command = ["mariadb-binlog", "--no-defaults", "-v", "--force-read"]
        command += [str(log) for log in logs if log.name >= first_file]
        if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode:
            result.failure = "it cannot read this server's log"
    return result


def _catch_up(farm: Farm, rows: int) -> None:
    load_items(farm, "item", rows)
    farm.set_up({"entities": {"item": {"search": settings("binlog")}}})
    farm.hot.execute("FLUSH BINARY LOGS")
    farm.run("watch", "--drain")
    first_file = farm.hot.rows("SHOW BINARY LOGS")[-1][0]
    changes, session = CHANGES, farm.hot.session()
    with timed(f"The server, {ROWS_TO_A_TRANSACTION:,} to a transaction", changes) as made:
        for first in [*range(0, rows, ROWS_TO_A_TRANSACTION)] * (changes // rows):
            last = first + ROWS_TO_A_TRANSACTION
            session.execute(
                f"UPDATE item SET stars = stars + 1 WHERE id > {first} AND id <= {last}"
            )
    decoded = _decode(farm, first_file, changes)
    with timed("frostline watch --drain", changes) as ours:
        watcher = farm.start("watch", "--drain")
        ours.peak_bytes = list(watch_memory(watcher).values())
    assert not watcher.wait().stderr
    assert farm.hot.value("SELECT SUM(weight) FROM frostline_bulk_item WHERE lane = 0") >= rows
    title = f"On {rows:,} rows, a catch-up"
    print_table(title, "changes", [made, decoded, ours], {"server": made, "-v": decoded})


def report(rig: Rig) -> None:
    """The watcher folds repeats, so a million different rows are its worst case."""
    for rows in (CHANGES // 10, CHANGES):
        with rig.farm() as farm:
            _catch_up(farm, rows)
