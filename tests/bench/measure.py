"""Time, client CPU and peak memory of one contender."""

import os
import re
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from support.farm import Farm
from support.process import Process
from support.sql import Database

# Frostline's workers, and the connections of each limit.
WORKERS = 2
# Roots in a batch, for the contenders that have no default of their own.
BATCH = 1000


@dataclass
class Result:
    name: str
    items: int
    seconds: float = 0
    # None where the client is the benchmark itself.
    cpu_seconds: float | None = None
    peak_bytes: list[int] = field(default_factory=list)
    failure: str | None = None

    @property
    def rate(self) -> float:
        return self.items / self.seconds


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def timed(name: str, items: int) -> Iterator[Result]:
    print(f"running: {name}", file=sys.stderr)
    result = Result(name, items)
    cpu, began = _cpu_of_children(), time.monotonic()
    yield result
    result.seconds = time.monotonic() - began
    result.cpu_seconds = _cpu_of_children() - cpu or None


def watch_memory(process: Process) -> dict[int, int]:
    """Waits for `process`, and gives the peak resident bytes of it and its children, by pid.

    rusage would give only the largest, and counts the Python that was forked to run it.
    """
    peaks: dict[int, int] = {}
    while process.status is None:
        for pid in (process.pid, *process.children()):
            with suppress(FileNotFoundError, ProcessLookupError):
                status = Path(f"/proc/{pid}/status").read_text()
                if peak := re.search(r"VmHWM:\s*(\d+) kB", status):
                    peaks[pid] = int(peak[1]) * 1024
        time.sleep(0.02)
    return peaks


def drain(farm: Farm, job: str, name: str, items: int) -> Result:
    with timed(name, items) as result:
        supervisor = farm.start("work", "--drain", "--only", job, "--workers", WORKERS)
        peaks = watch_memory(supervisor)
    supervisor.wait()
    result.peak_bytes = [peak for pid, peak in peaks.items() if pid != supervisor.pid]
    return result


def cpu_seconds(pid: int) -> float:
    """Of all its threads, to the nanosecond. The clock's id is that of clock_getcpuclockid()."""
    return time.clock_gettime(~pid << 3 | 2)


@dataclass
class Work:
    """What a SQL server did. Unlike time, the counts do not depend on the machine."""

    statements: int = 0
    rows_read: int = 0
    cpu_seconds: float = 0


def _work_so_far(database: Database) -> Work:
    status = {row[0]: row[1] for row in database.rows("SHOW GLOBAL STATUS")}
    return Work(
        int(status["Questions"]),
        sum(int(value) for name, value in status.items() if name.startswith("Handler_read_")),
        cpu_seconds(int((database.server.folder / "pid").read_text().split()[0])),
    )


@contextmanager
def server_work(database: Database) -> Iterator[Work]:
    """Less the counts of looking, which two looks in a row give."""
    first, before, work = _work_so_far(database), _work_so_far(database), Work()
    yield work
    after = _work_so_far(database)
    work.statements = after.statements - 2 * before.statements + first.statements
    work.rows_read = after.rows_read - 2 * before.rows_read + first.rows_read
    work.cpu_seconds = after.cpu_seconds - before.cpu_seconds


def wall_seconds(process: Process, began: float) -> float:
    """Waits for `process` more closely than Process.wait(), whose pauses grow to 50 ms."""
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    return time.monotonic() - began
