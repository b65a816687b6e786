"""What the host tells a component of its setting and its inputs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import NamedTuple, TextIO

BATCH_LINES = 1024


class Languages(NamedTuple):
    """The language codes of a system or a corpus."""

    source: str = ""
    target: str = ""


class Pair(NamedTuple):
    """A sentence and its supposed translation, as raw text."""

    source: str
    target: str


class Referent(NamedTuple):
    """What is known of a corpus or a system before anything runs. Only a system has an engine."""

    languages: Languages
    engine: str = ""


@dataclass(frozen=True)
class Setup:
    """What a config gives a component, beside its options."""

    languages: Languages
    inputs: Sequence[str] = ()  # "train", "dev", and the references that are set: KEY, or KEY.0, KEY.1, ...
    given: Sequence[str] = ()  # the keys that the config set
    referents: Mapping[str, Referent] = field(default_factory=dict)


@dataclass(frozen=True)
class Input:
    """The files of a corpus, or else the path of a folder or a text. A step must not change them."""

    path: str = ""
    source: str = ""
    target: str = ""
    languages: Languages = field(default_factory=Languages)
    references: Sequence[str] = ()  # further translations of source

    def pairs(self) -> Iterator[Pair]:
        """Stream the pairs of a corpus."""
        return map(Pair._make, zip(read_lines(self.source), read_lines(self.target), strict=True))


@dataclass
class Job:
    """A running step."""

    step: str
    languages: Languages
    inputs: Mapping[str, Input]
    dir: Path  # for the results; it may hold what an interrupted attempt left
    threads: int = 1  # the present share of the cores
    max_threads: int = 1  # the most that it can grow to
    # Tells the user the stage, its units that are done, and their total or 0.
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None

    def scratch(self) -> Path:
        """Return a folder for checkpoints, which survives an interruption and is no part of the result."""
        folder = self.dir / "scratch"
        folder.mkdir(exist_ok=True)
        return folder


def read_lines(path: str | Path) -> Iterator[str]:
    """Stream the lines of a text among a job's inputs. Only a line feed ends a line."""
    with open(path, encoding="utf-8", newline="\n") as file:
        for line in file:
            yield line.removesuffix("\n")


def count_lines(path: str) -> int:
    with open(path, "rb") as file:
        return sum(1 for _ in file)


def create(path: Path) -> TextIO:
    return open(path, "w", encoding="utf-8", errors="replace", newline="\n")


def one_line(text: str) -> str:
    return text.replace("\n", " ")


def batches[T](items: Iterator[T]) -> Iterator[list[T]]:
    return map(list, batched(items, BATCH_LINES, strict=False))
