"""`get` over HTTP, beside the same SQL sent straight to the server.

The SQL is what `serve` was recorded to send for the same keys, under the same session settings.
Both clients are lean programs in C: wrk, and mariadb-slap, which fetches every row and does nothing
with it. No two requests in flight have the same key, but `serve` reads those that wait together.
The two take turns.
"""

import random
import re
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bench.measure import wall_seconds
from bench.report import print_rows
from bench.rig import Rig
from support import api, helpdesk
from support.api import Api
from support.farm import Farm
from support.recorder import Recorder

CONNECTIONS = (1, 8)
KEYS_EACH = 100
REPEATS = 10
ROUNDS = 4
SECONDS = 2
SESSION = re.compile(r"SET (NAMES|SESSION|max_)")
# `serve` checks the tables once a second. That counts against it alone.
UPKEEP = re.compile(r"SHOW CREATE")
DELIMITER = "\x1e"

LUA = """
local keys, requests, sent = {%s}, {}, 0
function init(arguments)
  for place = 1, tonumber(arguments[1]) do
    requests[place] =
      wrk.format("GET", "/v1/get/ticket/" .. keys[place], {Authorization = "Bearer %s"})
  end
end
function request() sent = sent + 1; return requests[sent %% #requests + 1] end
"""


@dataclass
class Contest:
    farm: Farm
    server: Api
    script: Path
    statements: list[Path]  # for each connection


def _configure(farm: Farm, **settings: object) -> None:
    farm.set_up(helpdesk.config(search=False), **settings)


def _record(farm: Farm, keys: list[list[int]]) -> list[Path]:
    files = [farm.folder / f"get-{place}.sql" for place in range(len(keys))]
    with closing(Recorder(farm)) as recorder:
        _configure(farm, source=recorder.url, serve=api.settings(farm, every="10m"))
        recorder.statements.clear()
        server = Api(farm)
        server.source()
        server.json(f"/v1/get/ticket/{keys[0][0]}")
        time.sleep(1)  # for the first survey to end
        session = list(dict.fromkeys(filter(SESSION.match, reversed(recorder.statements))))[::-1]
        for file, own in zip(files, keys, strict=True):
            recorder.statements.clear()
            for key in own:
                assert server.json(f"/v1/get/ticket/{key}")["id"] == key
            gets = [statement for statement in recorder.statements if not UPKEEP.match(statement)]
            assert len(gets) % len(own) == 0, "other statements came between"
            file.write_text(DELIMITER.join(session + gets * REPEATS))
        server.process.stop()
    return files


def prepare(farm: Farm, tickets: int) -> Contest:
    chosen = random.Random(1).sample(range(1, tickets + 1), KEYS_EACH * max(CONNECTIONS))
    keys = [chosen[place :: max(CONNECTIONS)] for place in range(max(CONNECTIONS))]
    statements = _record(farm, keys)
    script = farm.folder / "get.lua"
    lists = ",".join(str(key) for own in keys for key in own)
    script.write_text(LUA % (lists, api.TOKEN))
    _configure(farm, serve={"listen": "127.0.0.1:0", "token_file": "token"})
    return Contest(farm, Api(farm), script, statements)


def _by_sql(contest: Contest, connections: int) -> float:
    hot = contest.farm.hot
    passes = 4 if connections == 1 else 2
    command = ["mariadb-slap", "--no-defaults", "--skip-ssl", "-h127.0.0.1", "-uroot", "--no-drop"]
    command += [f"-P{hot.server.port}", f"--create-schema={hot.name}", f"--delimiter={DELIMITER}"]

    def run(iterations: int, file: Path | None = None) -> float:
        began = time.monotonic()
        clients = [
            contest.farm.spawn(*command, f"--query={file or own}", f"--iterations={iterations}")
            for own in contest.statements[:connections]
        ]
        seconds = max(wall_seconds(client, began) for client in clients)
        for client in clients:
            assert not client.wait().stderr, client
        return seconds

    # wrk's clock leaves out the time that it takes to start, so that goes here too.
    nothing = contest.farm.folder / "nothing.sql"
    nothing.write_text("DO 0")
    return connections * passes * KEYS_EACH * REPEATS / (run(passes) - run(passes, nothing))


def _by_http(contest: Contest, connections: int) -> float:
    options = ("-t1", f"-c{connections}", f"-d{SECONDS}s", f"-s{contest.script}")
    output = (
        contest.farm.spawn("wrk", *options, contest.server.url, connections * KEYS_EACH)
        .wait()
        .stdout
    )
    assert "Non-2xx" not in output and "Socket errors" not in output, output
    return float(re.findall(r"Requests/sec:\s+(\S+)", output)[0])


def compare(contest: Contest) -> None:
    rows = []
    _by_http(contest, max(CONNECTIONS))
    for connections in CONNECTIONS:
        turns = [
            (_by_sql(contest, connections), _by_http(contest, connections)) for _ in range(ROUNDS)
        ]
        sql, http = (sum(rates) / ROUNDS for rates in zip(*turns, strict=True))
        ratios = sorted(over_http / direct for direct, over_http in turns)
        spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        rows.append([str(connections), f"{sql:,.0f}", f"{http:,.0f}", f"{http / sql:.2f}", spread])
    # A request that stalls for a whole lap of the keys can meet its twin.
    assert (contest.server.metric("http_shared_reads_total") or 0) < 100
    print_rows(["`get`, connections", "By SQL, a second", "Over HTTP", "Ratio", "Rounds"], rows)


def report(rig: Rig) -> None:
    tickets = max(rig.tickets // 10, KEYS_EACH * max(CONNECTIONS))
    with rig.farm(tickets) as farm:
        compare(prepare(farm, tickets))
