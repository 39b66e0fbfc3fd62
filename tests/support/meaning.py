"""What a document should show for a stored value, worked out from the server's own casts."""

import base64
import json
import struct
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from support.capture import FLAG_COLUMN
from support.sql import Database, quote

SHAPES = ("geometry", "linestring", "polygon", "multi", "geomcollection")


@dataclass(frozen=True, eq=False)
class Real:
    """Equals any JSON number that rounds to the same float or double."""

    number: float
    layout: str = "d"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, int | Decimal):
            return False
        rounded: float = struct.unpack(self.layout, struct.pack(self.layout, float(other)))[0]
        return rounded == self.number


def _moment(text: str, zone: str = "") -> str | None:
    try:
        date.fromisoformat(text[:10])
    except ValueError:
        return None
    return text.replace(" ", "T") + zone


def _json(text: str) -> Any:
    return json.loads(text, parse_float=Decimal)


def _point(text: str) -> dict[str, Real]:
    lon, lat = struct.unpack("<dd", bytes.fromhex(text)[5:])
    return {"lon": Real(lon), "lat": Real(lat)}


def _reading(column: str, data_type: str, mariadb: bool) -> tuple[str, Callable[[str], Any]]:
    """SQL that gives text, and what that text means."""
    if (data_type.endswith("int") and "point" not in data_type) or data_type in ("bit", "year"):
        return f"CAST({column} AS DECIMAL(20))", int
    if data_type in ("float", "double"):
        return f"CAST({column} AS DOUBLE)", lambda text: Real(float(text), data_type[0])
    if data_type.endswith(("blob", "binary")):
        return f"HEX({column})", lambda text: base64.b64encode(bytes.fromhex(text)).decode()
    if data_type == "point":
        return f"HEX(ST_AsWKB({column if mariadb else f'ST_SRID({column}, 0)'}))", _point
    if data_type.startswith(SHAPES):
        return f"ST_AsGeoJSON({column})", _json
    meanings: dict[str, Callable[[str], Any]] = {
        "decimal": Decimal,
        "date": _moment,
        "datetime": _moment,
        "timestamp": lambda text: _moment(text, "Z"),
        "set": lambda text: text.split(",") if text else [],
        "json": _json,
    }
    return f"CONVERT({column} USING utf8mb4)", meanings.get(data_type, str)


def column_types(database: Database, table: str) -> dict[str, str]:
    """Each column's DATA_TYPE, with "json" for MariaDB's too. A flag column is no data."""
    ((_, definition),) = database.rows(f"SHOW CREATE TABLE {quote(table)}")
    columns = database.rows(
        "SELECT column_name, CAST(data_type AS CHAR) FROM information_schema.columns"
        " WHERE table_schema = DATABASE() AND table_name = %s ORDER BY ordinal_position",
        table,
    )
    return {
        name: "json" if f"CHECK (json_valid({quote(name)}))" in definition else data_type
        for name, data_type in columns
        if name != FLAG_COLUMN
    }


def shown_rows(database: Database, table: str) -> list[dict[str, Any]]:
    mariadb = "MariaDB" in database.value("SELECT VERSION()")
    types = column_types(database, table)
    readings = [_reading(quote(name), data_type, mariadb) for name, data_type in types.items()]
    fields = ", ".join(sql for sql, _ in readings)
    return [
        {
            name: None if value is None else meaning(str(value))
            for name, (_, meaning), value in zip(types, readings, row, strict=True)
        }
        for row in database.rows(f"SELECT {fields} FROM {quote(table)}")
    ]
