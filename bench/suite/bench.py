"""Cases, and what they draw on: inputs that are made once, and Tandem's interfaces."""

import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import Run, run, stretch, tool

from suite.race import STDOUT, Contestant, Race, process

LANGUAGES = ["sw", "en"]
LANGUAGE_FLAGS = ["--source-lang", "sw", "--target-lang", "en"]
FACTORS = {"small": 1, "large": 10}

Settings = Mapping[str, object]  # a config, by dotted keys


@dataclass(frozen=True)
class Case:
    """One job. Its small input has so many units; a job without an input has none."""

    name: str
    command: str  # of tandem, which the case covers
    race: Callable[["Bench"], Race]
    units: int = 0
    unit: str = ""

    def sizes(self) -> list[str]:
        return list(FACTORS) if self.units else ["small"]


@dataclass(frozen=True)
class Bench:
    """A case at one size."""

    corpus: Path
    inputs: Path
    scale: float
    case: Case
    size: str
    nmt_model: Path | None  # the folder of a trained model, if the user has one

    @property
    def n(self) -> int:
        """The size of the input, in the case's unit."""
        return self.scaled(self.case.units) * FACTORS[self.size]

    def scaled(self, units: int) -> int:
        return max(1, round(units * self.scale))

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """Return a file or folder that is made, untimed, the first time that any case asks for it."""
        path, mark = self.inputs / name, self.inputs / f"{name}.done"
        if not mark.exists():
            shutil.rmtree(path, ignore_errors=True)
            make(path)
            mark.touch()
        return path

    def result(self, name: str, contestant: Contestant) -> Path:
        """Return the output of a contestant, kept as an input for others."""

        def make(folder: Path) -> None:
            folder.mkdir()
            contestant.start(folder)

        return self.kept(name, make) / contestant.output

    def stretched(self, text: Path, lines: int, tagged: bool = True) -> Path:
        """Return an input, cut or repeated to so many lines."""
        name = "-".join(text.relative_to(self.inputs).parts)
        return self.kept(f"{lines}-{name}", lambda to: stretch(text, lines, to, tagged))

    def raw(self, part: str, lines: int) -> list[Path]:
        """Return the sides of train, dev or test, cut or repeated to so many lines."""

        def side(name: str) -> Path:
            return self.kept(f"{lines}-{name}", lambda to: stretch(self.corpus / f"{name}.gz", lines, to))

        return [side(f"{part}.{language}") for language in LANGUAGES]

    def tokens(self, part: str, lines: int) -> list[Path]:
        """Return the same sides, tokenised."""
        return [
            self.result(f"tokens-{side.name}", tandem("tokenize", "-l", language, side))
            for language, side in zip(LANGUAGES, self.raw(part, lines), strict=True)
        ]

    def command(self, *args: str | Path, stdin: Path | None = None, output: str = STDOUT) -> Contestant:
        """Return the case's command with these arguments."""
        return tandem(*self.case.command.split(), *args, stdin=stdin, output=output)

    def library(self, *args: str | Path, output: str = STDOUT) -> Contestant:
        """Return a job of the Go program in bench/library."""
        return Contestant(lambda folder: process(build_library(self.inputs), *args).start(folder), output)


@cache
def build_library(folder: Path) -> Path:
    run([tool("go"), "build", "-o", folder / "library", "./library"], cwd=Path(__file__).parents[1])
    return folder / "library"


def tandem(*args: str | Path, stdin: Path | None = None, output: str = STDOUT) -> Contestant:
    return process(tool("tandem"), *args, stdin=stdin, output=output)


def write_config(settings: Settings, folder: Path) -> Path:
    keys = {"source": LANGUAGES[0], "target": LANGUAGES[1], **settings}
    lines = [f"{key} = {json.dumps(value, default=str)}\n" for key, value in keys.items()]
    (folder / "run.toml").write_text("".join(lines))
    return folder / "run.toml"


def table(name: str, /, **keys: object) -> dict[str, object]:
    """Return the settings of one table of a config."""
    return {f"{name}.{key}": value for key, value in keys.items()}


def config(settings: Settings, output: str = "", after: Path | None = None) -> Contestant:
    """Return a whole `tandem run`, which may go on in a copy of an earlier run's output folder."""

    def start(folder: Path) -> Run:
        if after:
            shutil.copytree(after, folder / "out", symlinks=True)
        return tandem("run", write_config(settings, folder), "--out", "out").start(folder)

    return Contestant(start, f"out/{output}")
