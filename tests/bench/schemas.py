"""Entities of shapes that the help desk does not have. Each root is a row of `item`."""

from collections.abc import Callable
from dataclasses import dataclass, field

from support import blog
from support.farm import Config

NOTE = "CONCAT('the note of number ', n, ' is ', MD5(n))"
UUID = "INSERT(INSERT(INSERT(INSERT(MD5({}), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')"


@dataclass
class Schema:
    """`item` and its descendants have a column `cold`, which says which rows are to move."""

    statements: list[str]
    tables: list[str] = field(default_factory=lambda: ["item", "part"])
    relations: Config = field(default_factory=dict)


def _table(name: str, columns: str, values: str, rows: int, cold: str = "TRUE") -> str:
    return f"""
        CREATE TABLE {name} (cold BOOL NOT NULL, note VARCHAR(100) NOT NULL, {columns});
        INSERT INTO {name} SELECT {cold}, {NOTE}, {values} FROM {blog.numbers(rows)} ORDER BY n"""


def _parts(by: object = "item_id", **more: object) -> Config:
    return {"has_many": {"parts": {"table": "part", "by": by, **more}}}


def _keyed(rows: int, kind: str, key_of: str, index: str = "id", cold: str = "TRUE") -> Schema:
    """Four parts to an item. `key_of` and `cold` are SQL, with {} for the item's number."""
    parent = "((n + 3) DIV 4)"
    item = f"id {kind} NOT NULL, PRIMARY KEY ({index})"
    part = f"id {kind} NOT NULL, item_id {kind}, PRIMARY KEY ({index}), INDEX (item_{index})"
    both = f"{key_of.format('n')}, {key_of.format(parent)}"
    statements = [
        _table("item", item, key_of.format("n"), rows // 5, cold.format("n")),
        _table("part", part, both, rows // 5 * 4, cold.format(parent)),
    ]
    return Schema(statements, relations=_parts())


def _composite(rows: int, kind: str, first_of: str) -> Schema:
    parent = "((n + 3) DIV 4)"
    key = f"a {kind} NOT NULL, b INT NOT NULL"
    statements = [
        _table("item", f"{key}, PRIMARY KEY (a, b)", f"{first_of.format('n')}, n", rows // 5),
        _table(
            "part",
            f"{key}, c INT NOT NULL, PRIMARY KEY (a, b, c)",
            f"{first_of.format(parent)}, {parent}, n",
            rows // 5 * 4,
        ),
    ]
    return Schema(statements, relations=_parts({"a": "a", "b": "b"}))


def _wide(rows: int) -> Schema:
    """A hundred columns and 4 kB to a row."""
    kinds = [
        ("INT", "n"),
        ("VARCHAR(40)", "MD5(n)"),
        ("DECIMAL(12, 2)", "n / 4"),
        ("DATETIME", "'2020-01-01' + INTERVAL n MINUTE"),
    ] * 25
    columns = ", ".join(f"c{i} {kind}" for i, (kind, _) in enumerate(kinds))
    values = ", ".join(value for _, value in kinds)
    table = _table(
        "item",
        f"id INT PRIMARY KEY, body TEXT, {columns}",
        f"n, REPEAT({NOTE}, 45), {values}",
        rows // 20,
    )
    return Schema([table], ["item"])


def _deep(rows: int) -> Schema:
    """Six levels, each with two rows to a parent."""
    tables = ["item", *(f"level{depth}" for depth in range(1, 6))]
    columns = "id INT PRIMARY KEY, parent_id INT, INDEX (parent_id)"
    statements = [
        _table(name, columns, "n, (n + 1) DIV 2", rows // 63 << depth)
        for depth, name in enumerate(tables)
    ]
    relations: Config = {}
    for name in reversed(tables[1:]):
        relations = {"has_many": {name: {"table": name, "by": "parent_id", **relations}}}
    return Schema(statements, tables, relations)


def _skewed(rows: int) -> Schema:
    """Three items own nine tenths of the parts. At the default size none fits a batch."""
    items = rows // 5
    owner = f"IF(n % 10, 77 + n DIV 10 % 3 * {items // 3}, 1 + n % {items})"
    part = "id INT PRIMARY KEY, item_id INT, INDEX (item_id)"
    statements = [
        _table("item", "id INT PRIMARY KEY", "n", items),
        _table("part", part, f"n, {owner}", items * 4),
    ]
    return Schema(statements, relations=_parts(nested=False))


def plain(rows: int) -> Schema:
    return _keyed(rows, "INT", "{}")


def mostly_hot(rows: int) -> Schema:
    return _keyed(10 * rows, "INT", "{}", cold="{} % 100 = 0")


# Each makes about as many rows as it is asked for, unless it says otherwise.
SCHEMAS: dict[str, Callable[[int], Schema]] = {
    "Wide rows": _wide,
    "Deep trees": _deep,
    "UUID keys": lambda rows: _keyed(rows, "CHAR(36)", UUID),
    "Composite keys": lambda rows: _composite(rows, "VARCHAR(20)", "CONCAT('shop ', {} % 7)"),
    "Keys that begin with an ENUM": lambda rows: _composite(rows, "ENUM('z', 'a')", "1 + {} % 2"),
    "Keys on a prefix": lambda rows: _keyed(rows, "VARCHAR(99)", "SHA2({}, 256)", "id(20)"),
    "Skewed children": _skewed,
}
