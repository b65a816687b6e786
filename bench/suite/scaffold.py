"""The plugins that `tandem plugin new` writes, as a user's would be run."""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import Run, python, run, tool

from suite.bench import Bench
from suite.race import Contestant

NAME = "mine"  # of the plugin and of its component


def plugin(b: Bench, kind: str, language: str) -> list[str]:
    """Return the command that starts the plugin of a kind, in Go or Python."""

    def make(folder: Path) -> None:
        run([tool("tandem"), "plugin", "new", kind, NAME, "--lang", language.lower(), "--out", folder])
        if language == "Go":
            run([tool("go"), "build"], cwd=folder)

    folder = b.kept(f"plugin-{kind}-{language}", make)
    if language == "Go":
        return [str(folder / f"tandem-plugin-{NAME}")]
    return [python("grpc", "numpy"), str(folder / "plugin.py")]


def flag(command: list[str]) -> str:
    return f"--plugin={shlex.join(command)}"


def table(command: list[str]) -> dict[str, object]:
    return {f"plugin.{NAME}.command": command}


def in_both_languages(
    b: Bench, kind: str, interface: str, output: str, use: Callable[[list[str]], Contestant]
) -> dict[str, Contestant]:
    """Return a contestant for each language. Its plugin is made late, so that a missing tool skips it alone."""

    def start(language: str, folder: Path) -> Run:
        return use(plugin(b, kind, language)).start(folder)

    return {
        f"{interface}, {language} plugin": Contestant(partial(start, language), output)
        for language in ("Go", "Python")
    }
