"""The commands that tandem has, by its own help."""

import re
import subprocess
from collections.abc import Iterator

from harness import tool


def tree(*path: str) -> Iterator[str]:
    """Yield the commands at and under a path, but not those that only group others."""
    name = " ".join(path)
    text = subprocess.check_output([tool("tandem"), *path, "--help"], text=True)
    listed = re.search(r"^Available Commands:\n((?:  .+\n)+)", text, re.MULTILINE)
    if not listed or name == "completion":  # whose shells count as one
        yield name
        return
    if re.search(rf"^Usage:\n  tandem {name} (?!\[flags\]$|\[command\]$)", text, re.MULTILINE):
        yield name
    for line in listed[1].splitlines():
        if (child := line.split()[0]) != "help":
            yield from tree(*path, child)
