"""Several databases under one config."""

from typing import Any

from support import blog
from support.farm import Config, Farm
from support.search import Index
from support.sql import Database


class Sources:
    """Blogs with the same keys, whose titles tell them apart."""

    def __init__(self, farm: Farm) -> None:
        self.farm = farm
        self.made: list[Database] = []
        self.urls: dict[str, object] = {}

    def database(self, name: str) -> Database:
        self.made.append(Database(self.farm.hot.server, f"{self.farm.name}_{name}"))
        return self.made[-1]

    def add(self, *names: str) -> None:
        for name in names:
            self.database(f"cold_{name}")
            hot = self.database(name)
            hot.create()
            hot.execute(f"""{blog.SCHEMA};
                INSERT INTO post VALUES (1, 1, '{name} 1'), (2, 1, '{name} 2'), (3, 2, 'old');
                INSERT INTO note SELECT id, id, '{name}' FROM post""")
            self.urls[name] = None

    def __getitem__(self, name: str) -> Database:
        return Database(self.farm.hot.server, f"{self.farm.name}_{name}")

    def index(self, name: str) -> Index:
        return Index(self.farm.index.server, f"{self.farm.name}-{name}")

    def configure(self, *, shared: bool = False, archive: bool = True, **settings: object) -> None:
        farm = self.farm
        post: Config = {
            "search": {"shared": True} if shared else {"index": farm.name + "-${source.name}"}
        }
        if archive:
            to = farm.cold_url + "_${source.name}"
            post["archive"] = {"when": "title = 'old'", "to": to, "lookup": "author_id"}
        url = farm.source_url + "_${source.name}"
        usual = {"source": url, "sources": self.urls, "broker": None, "queue": None}
        farm.configure(blog.config(**post), **(usual | settings))

    def start(self, *names: str, **settings: Any) -> None:
        self.add(*names)
        self.configure(**settings)
        self.farm.run("setup")
        self.farm.run("resume")
        self.farm.run("work", "--drain")

    def close(self) -> None:
        for process in self.farm.processes:
            process.close()
        for database in self.made:
            database.drop()
