"""What workers that have nothing to do cost their host and the SQL server."""

import time

from bench.measure import WORKERS, cpu_seconds, server_work
from bench.report import print_rows
from bench.rig import Rig
from support import helpdesk
from support.waiting import eventually


def report(rig: Rig) -> None:
    # Whole periods of the workers' check of the schema.
    seconds = 10 if rig.tickets >= 100_000 else 5
    with rig.farm(1000) as farm:
        farm.set_up(helpdesk.config(), poll=None)
        farm.drain()
        with server_work(farm.hot) as alone:
            time.sleep(seconds)

        supervisor = farm.start("work", "--workers", WORKERS)
        eventually(lambda: farm.queue.consumers() == WORKERS)
        time.sleep(1.5)
        processes = [supervisor.pid, *supervisor.children()]
        with server_work(farm.hot) as asked:
            before = sum(map(cpu_seconds, processes))
            time.sleep(seconds)
            used = sum(map(cpu_seconds, processes)) - before

        assert processes == [supervisor.pid, *supervisor.children()], "a worker was replaced"
        farm.hot.execute("UPDATE ticket SET subject = 'still awake' WHERE id = 1000")
        farm.run("wait")
        helpdesk.assert_synced(farm)

    def share(cpu: float) -> str:
        return f"{cpu / seconds:.3%}"

    print_rows(
        [f"Idle for {seconds} s, with both jobs", "Of one core", "Statements/s"],
        [
            ["Each worker", share(used / WORKERS), f"{asked.statements / seconds / WORKERS:.1f}"],
            ["The SQL server alone", share(alone.cpu_seconds), ""],
            [f"The SQL server with {WORKERS} workers", share(asked.cpu_seconds), ""],
        ],
    )
