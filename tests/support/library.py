"""Builds programs against the installed libfrostline."""

import os
import re
import subprocess
from pathlib import Path

from support.paths import prefix


def output(*command: object) -> str:
    env = os.environ | {"PKG_CONFIG_PATH": str(prefix() / "lib/pkgconfig")}
    return subprocess.check_output([str(word) for word in command], env=env, text=True)


def needed_libraries() -> set[str]:
    headers = output("objdump", "-p", prefix() / "lib/libfrostline.so")
    return set(re.findall(r"NEEDED\s+lib(\w+)", headers))


def build(source: Path, folder: Path, *options: str) -> Path:
    program = folder / source.stem
    flags = output("pkg-config", "--define-prefix", "--cflags", "--libs", "frostline").split()
    if "asan" in needed_libraries():
        flags.append("-fsanitize=address,undefined")
    output(
        "cc",
        "-Wall",
        "-Werror",
        "-pthread",
        *options,
        source,
        "-o",
        program,
        *flags,
        f"-Wl,-rpath,{prefix()}/lib",
    )
    return program
