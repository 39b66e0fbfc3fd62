"""Headless Chromium, kept off the network."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from support.waiting import eventually_passes

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
)


def installed(program: str) -> str:
    path = shutil.which(program)
    if not path:
        raise FileNotFoundError(f"there is no {program}: run scripts/install web")
    return path


class Browser:
    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def text(self, selector: str) -> str:
        script = "[...document.querySelectorAll(arguments[0])].map(node => node.innerText)"
        return "\n".join(self.evaluate(script, selector))

    def await_text(self, selector: str, part: str) -> None:
        def check() -> None:
            assert part in self.text(selector), f"no {part!r} in:\n{self.text('body')}"

        eventually_passes(check, 60)

    def submit(self, selector: str, text: str) -> None:
        field = self.driver.find_element(By.CSS_SELECTOR, selector)
        field.clear()
        field.send_keys(f"{text}\n")

    def choose(self, selector: str, label: str) -> None:
        menu: Any = Select(self.driver.find_element(By.CSS_SELECTOR, selector))
        menu.select_by_visible_text(label)

    def emulate(self, scheme: str, width: int, height: int = 900) -> None:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def photograph(self, path: Path, scheme: str, width: int) -> None:
        """The whole page."""
        self.emulate(scheme, width)
        self.emulate(scheme, width, self.evaluate("document.body.scrollHeight"))
        self.driver.save_screenshot(str(path))


@contextmanager
def open_browser(folder: Path) -> Iterator[Browser]:
    options: Any = webdriver.ChromeOptions()
    options.binary_location = installed("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium does not start as root with its sandbox.
    unguarded = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in [*FLAGS, f"--user-data-dir={folder / 'profile'}", *unguarded]:
        options.add_argument(flag)
    driver = webdriver.Chrome(service=Service(installed("chromedriver")), options=options)
    try:
        yield Browser(driver)
    finally:
        driver.quit()
