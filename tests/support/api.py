"""A running `frostline serve`. Every reply that it gives is held to configs/openapi.yaml."""

import http.client
import json
import re
import secrets
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any
from urllib.parse import urlencode

import jsonschema
import yaml

from support.farm import Farm
from support.paths import ROOT
from support.waiting import eventually

TOKEN = secrets.token_hex(16)


@cache
def specification() -> Any:
    return yaml.safe_load((ROOT / "configs" / "openapi.yaml").read_text())


def resolved(part: Any) -> Any:
    if "$ref" not in part:
        return part
    _, _, group, name = part["$ref"].split("/")
    return specification()["components"][group][name]


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @staticmethod
    def of(response: http.client.HTTPResponse) -> "Reply":
        return Reply(response.status, response.headers, response.read().decode())

    def json(self) -> Any:
        return json.loads(self.text)

    def exactly(self) -> Any:
        return json.loads(self.text, parse_float=Decimal)

    def assert_described(self, path: str) -> None:
        (responses,) = (
            item["get"]["responses"]
            for template, item in specification()["paths"].items()
            if re.fullmatch(re.sub(r"\{\w+\}", ".*", template), path)
        )
        response = resolved(responses.get(str(self.status)) or responses[f"{self.status // 100}XX"])
        kind = self.headers.get_content_type()
        schema = response["content"][kind]["schema"] | {"components": specification()["components"]}
        body = self.json() if kind == "application/json" else self.text
        jsonschema.Draft202012Validator(schema).validate(body)
        for name in response.get("headers", ()):
            assert self.headers[name].isdigit()


def settings(farm: Farm, **more: object) -> dict[str, object]:
    """A config's `serve`: a free port on loopback, a token, and frequent looks."""
    (farm.folder / "token").write_text(f"{TOKEN}\n")
    usual = {"listen": "127.0.0.1:0", "token_file": "token", "every": "200ms", "timeout": "60s"}
    return {name: value for name, value in (usual | more).items() if value is not None}


class Api:
    """Starts `serve` on the farm's config. The farm ends it."""

    def __init__(
        self, farm: Farm, env: Mapping[str, str] | None = None, tls: ssl.SSLContext | None = None
    ) -> None:
        self.process = farm.start("serve", env=env)
        self.process.wait_for_log("serving on")
        ((self.url, port),) = re.findall(r"serving on (\S+:(\d+))/", self.process.stderr)
        self.port = int(port)
        self._tls = tls

    def connect(self) -> http.client.HTTPConnection:
        if self._tls:
            return http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=90, context=self._tls
            )
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)

    def ask(
        self, path: str, *, token: str | None = TOKEN, host: str | None = None, **parameters: Any
    ) -> Reply:
        headers = {"Authorization": token and f"Bearer {token}", "Host": host}
        connection = self.connect()
        try:
            target = f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path
            connection.request("GET", target, headers={k: v for k, v in headers.items() if v})
            reply = Reply.of(connection.getresponse())
        finally:
            connection.close()
        reply.assert_described(path.partition("?")[0])
        return reply

    def json(self, path: str, expect: int = 200, **parameters: Any) -> Any:
        reply = self.ask(path, **parameters)
        assert reply.status == expect, reply.text
        return reply.json()

    def pages(self, path: str, **parameters: Any) -> list[Any]:
        """The documents of every page."""
        page = self.ask(path, **parameters).exactly()
        documents: list[Any] = page["documents"]
        while page["next"]:
            page = self.ask(path, after=page["next"], **parameters).exactly()
            documents += page["documents"]
        return documents

    def source(self, **parameters: Any) -> Any:
        return eventually(lambda: dict(self.json("/v1/status", **parameters)["source"] or {}))

    def metric(self, name: str, **labels: str) -> float | None:
        """The sum of the series with those labels, or None if there is none."""
        series = re.findall(rf"(?m)^frostline_{name}\{{(.*)\}} (\S+)$", self.ask("/metrics").text)
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        values = [float(value) for has, value in series if all(each in has for each in wanted)]
        return sum(values) if values else None
