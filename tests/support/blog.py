"""A small blog: posts with an author and notes. support.nesting judges its documents."""

from support import capture, nesting
from support.farm import Config, Farm
from support.process import Process

SCHEMA = """
    CREATE TABLE author (id INT PRIMARY KEY, name VARCHAR(40), visits INT);
    CREATE TABLE post (id INT PRIMARY KEY, author_id INT, title VARCHAR(40), INDEX (author_id));
    CREATE TABLE note (
        id INT AUTO_INCREMENT PRIMARY KEY, post_id INT, body MEDIUMTEXT, INDEX (post_id));
    INSERT INTO author VALUES (1, 'Ann', 0), (2, 'Bo', 0)"""


def numbers(count: int) -> str:
    """A derived table whose column n runs from 1 to `count`, which is a million at most."""
    digit = " UNION ALL ".join(f"SELECT {value} AS d" for value in range(10))
    places = range(len(str(count - 1)))
    value = " + ".join(f"{10**place} * p{place}.d" for place in places)
    digits = ", ".join(f"({digit}) p{place}" for place in places)
    return f"(SELECT 1 + {value} AS n FROM {digits} WHERE {value} < {count}) numbers"


def load(farm: Farm, posts: int = 5) -> None:
    """All posts are by author 1, and post n has note n."""
    farm.hot.execute(f"""{SCHEMA};
        INSERT INTO post SELECT n, 1, CONCAT('post ', n) FROM {numbers(posts)};
        INSERT INTO note SELECT id, id, CONCAT('note ', id) FROM post""")
    capture.play_application(farm.hot, farm.mode)


def config(**root: object) -> Config:
    post = {
        "has_many": {"notes": {"table": "note", "by": "post_id"}},
        "belongs_to": {"author": {"by": "author_id", "fields": ["name"]}},
        "search": {},
    }
    return {"poll": "50ms", "entities": {"post": post | root}}


def set_up(farm: Farm, posts: int = 5, **settings: object) -> None:
    load(farm, posts)
    farm.set_up(config(), **settings)


def start(farm: Farm, posts: int = 5, **settings: object) -> Process:
    """Returns a running worker that has finished the backfill."""
    set_up(farm, posts, **settings)
    worker = farm.start("work")
    nesting.await_synced(farm)
    return worker


def title(farm: Farm, key: int) -> str | None:
    return (farm.index.get(key) or {}).get("title")


def problem(farm: Farm) -> str:
    """Why sync is held, or ""."""
    return farm.status()["post"]["sync"]["problem"] or ""


def mend(farm: Farm) -> None:
    """`setup` and a drain must make the index whole."""
    farm.run("setup")
    farm.drain()
    nesting.assert_synced(farm)
