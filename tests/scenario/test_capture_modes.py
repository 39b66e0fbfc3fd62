"""Capture by the application and by a flag column, and going from one mode to another."""

import shlex
import subprocess
import sys

import pytest

from support import blog, nesting
from support.capture import FLAG_COLUMN, settings
from support.paths import ROOT
from support.waiting import eventually


def build_example(folder):
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "mysqlclient", "librabbitmq"], text=True
    )
    library = [ROOT / f"producer/lib/{name}.c" for name in ("frostline", "broker", "courier")]
    includes = [f"-I{ROOT}", f"-I{ROOT}/producer/lib", "-D_GNU_SOURCE"]
    sources = [ROOT / "docs/examples/flag.c", *library]
    subprocess.run(
        ["cc", *includes, *sources, *shlex.split(flags), "-o", folder / "flag"], check=True
    )
    return folder / "flag"


def test_the_examples_flag_a_row_and_wake_a_worker(farm, tmp_path):
    blog.load(farm)
    farm.set_up(blog.config(search={"capture": "app"}), poll="1h")
    assert "(row_key) VALUES (CAST(? AS BINARY))" in farm.run("check").stdout
    farm.start("work")
    nesting.await_synced(farm)
    place = ("127.0.0.1", farm.hot.server.port, "root", farm.name, farm.broker_url, farm.queue.name)
    farm.spawn(build_example(tmp_path), *place, 1, "from C").wait()
    eventually(lambda: blog.title(farm, 1) == "from C")
    farm.spawn(sys.executable, ROOT / "docs/examples/flag.py", *place, 2, "from Python").wait()
    eventually(lambda: blog.title(farm, 2) == "from Python")


@pytest.mark.captured_by("column")
def test_a_column_is_reset_without_a_trace_and_no_flag_is_lost(farm):
    blog.load(farm)
    farm.hot.execute("""ALTER TABLE post
        ADD edited TIMESTAMP NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP""")
    proxy = farm.proxy_search()
    farm.set_up(blog.config(fields=["id", "title"]))
    farm.drain()
    farm.hot.execute("""UPDATE post SET title = 'first', edited = edited WHERE id = 1;
        UPDATE author SET name = 'Anne'; UPDATE note SET body = 'new' WHERE id = 2""")
    assert farm.status()["post"]["sync"]["backlog"] == 4
    held = proxy.hold(body=b"first")
    farm.start("work")
    held.wait()
    farm.hot.execute("UPDATE post SET title = 'meanwhile', edited = edited WHERE id = 1")
    held.release()
    farm.run("wait")
    nesting.assert_synced(farm)
    assert farm.hot.count("post", f"{FLAG_COLUMN} OR edited > '2020-01-02'") == 0

    farm.hot.execute("UPDATE post SET title = 'then locked' WHERE id = 3")
    farm.hot.session().execute("BEGIN; SELECT 1 FROM post WHERE id = 3 FOR UPDATE")
    farm.run("wait")
    assert blog.title(farm, 3) == "then locked"

    assert "cannot see a hard delete" in farm.run("check").stdout
    farm.hot.execute("DELETE FROM post WHERE id = 5")
    farm.run("verify", "--repair", expect=(0, 3))
    nesting.await_synced(farm)


@pytest.mark.captured_by("column")
def test_set_rows_behind_many_locked_ones_are_reached(farm):
    blog.set_up(farm, 1800)
    farm.drain()
    farm.hot.execute("UPDATE post SET title = 'set'")
    holder = farm.hot.session()
    holder.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN")
    holder.execute("SELECT title FROM post WHERE id <= 1200 FOR UPDATE")
    farm.start("work")
    eventually(lambda: farm.hot.count("post", FLAG_COLUMN) == 1200)
    farm.run("wait")
    nesting.assert_synced(farm)


@pytest.mark.only("mariadb")
def test_a_flag_column_must_be_there_and_indexed(farm):
    blog.load(farm)
    farm.configure(blog.config(search=settings("column")))
    assert FLAG_COLUMN in farm.run("check", expect=2, account="root").stderr
    farm.hot.execute(f"ALTER TABLE post ADD {FLAG_COLUMN} BOOL")
    assert "index" in farm.run("check", expect=1, account="root").stderr


def test_a_change_of_mode_leaves_no_gap_and_no_machinery(farm):
    blog.set_up(farm, 9)
    farm.drain()
    for key, mode in enumerate(("binlog", "app", "triggers"), start=1):
        farm.hot.execute(f"DELETE FROM post WHERE id = {key}; UPDATE note SET body = '{mode}'")
        farm.mode = mode
        farm.configure(blog.config())
        blog.mend(farm)
        assert bool(farm.hot.rows("SHOW TRIGGERS")) == (mode == "triggers")
        assert ("frostline_binlog" in farm.hot.tables()) == (mode == "binlog")
    assert "not those that" in farm.watcher.wait(expect=1).stderr


@pytest.mark.only("mariadb")
def test_a_watcher_wakes_workers_for_an_application_that_sends_no_signals(farm):
    blog.start(farm, poll="1h", lease="4s")
    farm.start("watch")
    nesting.follow(farm, "UPDATE post SET title = 'woken'")
