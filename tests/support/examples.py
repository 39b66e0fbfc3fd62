"""The configs in configs/, aimed at a farm's servers."""

import re
from pathlib import Path

from support import helpdesk
from support.farm import Farm


def configure(farm: Farm, example: Path) -> None:
    """Loads the help desk, and writes the example with nothing changed but addresses and names."""
    helpdesk.load(farm.hot, 60)
    farm.write_config(f"{aim(farm, example.read_text())}\nqueue: {farm.queue.name}\n")


def aim(farm: Farm, text: str) -> str:
    text = re.sub(r"@db[3-9]:", "@db1:", text)
    for theirs, ours in {
        "mysql://frostline:${HOT_PASSWORD}@db1:3306/helpdesk": farm.source_url,
        "mysql://frostline:${COLD_PASSWORD}@db2:3306/helpdesk_cold": farm.cold_url,
        "hbase+http://gateway:8080/tickets": farm.cold_url,
        "amqp://frostline:${MQ_PASSWORD}@mq1:5672": farm.broker_url,
        "http://es1:9200": farm.search_url,
        "index: tickets": f"index: {farm.index.name}",
    }.items():
        text = text.replace(theirs, ours)
    assert_on_loopback(text)
    return text


def assert_on_loopback(text: str) -> None:
    settings = re.sub(r"(^|\s)#.*", "", text)
    hosts = set(re.findall(r"://(?:[^@\s]*@)?([^:/\s]+)", settings))
    assert hosts == {"127.0.0.1"}, f"the example names a server that is not the farm's: {hosts}"
