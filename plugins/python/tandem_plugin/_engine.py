"""Engines."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ._component import Component, OptionError, PlannedStep
from ._job import Job, Languages, Setup, batches, count_lines, create, one_line, read_lines

ALL_OPTIONS = "*"
DECODE = "decode"


@dataclass(frozen=True)
class Step:
    """A part of training. It is rerun only when something that it declares has changed."""

    name: str
    inputs: Sequence[str] = ()  # earlier steps, and inputs of the setup
    options: Sequence[str] = (ALL_OPTIONS,)  # keys; that of a table, such as "lm", stands for all in it
    threads: int = 0  # the most that it can keep busy; 0 means any number
    memory: int = 0  # its estimated peak in bytes; 0 means unknown
    gpus: int = 0


@dataclass(frozen=True)
class Model:
    """A trained model to load."""

    dir: Path
    languages: Languages = field(default_factory=Languages)
    nbest: int = 1  # the most hypotheses wanted for a line
    threads: int = 1


@dataclass(frozen=True)
class Hypothesis:
    """One translation of a line."""

    text: str
    score: float = 0.0  # higher is better
    features: Mapping[str, Sequence[float]] = field(default_factory=dict)


class Engine(Component):
    """Trains models and translates with them. Options whose keys start with "decode." reach open and
    translate alone, so that changing them retrains nothing."""

    kind = "engine"

    def plan(self, setup: Setup) -> Sequence[Step]:
        """List the steps of training, each after those that it reads. The last one's folder is the model.

        By default there is one, which needs "train" and reads all that the config gives.
        """
        others = [i for i in setup.inputs if i.split(".")[0] not in ("train", DECODE)]
        return [Step("training", ["train", *others])]

    @abstractmethod
    def train(self, job: Job) -> None:
        """Carry out job.step, and leave its results in job.dir."""

    @abstractmethod
    def open(self, model: Model) -> None:
        """Load a model for translate."""

    @abstractmethod
    def translate(self, lines: list[str]) -> Iterable[str | Sequence[Hypothesis]]:
        """Return for each line its translation, or its hypotheses with the best first.

        No line is blank. A line's translation must not depend on the other lines.
        """

    def _plan(self, setup: Setup, options: dict[str, Any]) -> list[PlannedStep]:
        """Return the steps of training, and then the one that translates."""
        decoding = {key: value for key, value in options.items() if key.startswith(DECODE + ".")}
        training = {key: value for key, value in options.items() if key not in decoding}
        known, planned = list(setup.inputs), []
        for step in self.plan(setup):
            planned.append(resolve(step, training, known))
            known.append(step.name)
        inputs = [name for name in setup.inputs if name.startswith(DECODE + ".")]
        return [*planned, PlannedStep(DECODE, decoding, ["model", "test", *inputs], threads=0)]

    def _run(self, job: Job) -> None:
        if job.step != DECODE:
            return self.train(job)
        source = job.inputs["test"].source
        done, total = 0, count_lines(source)
        self.open(Model(Path(job.inputs["model"].path), job.languages, threads=job.max_threads))
        with create(job.dir / "output.txt") as out:
            for lines in batches(read_lines(source)):
                out.writelines(best.text + "\n" for (best,) in self._translate(lines, 1))
                done += len(lines)
                job.progress(DECODE, done, total)

    def _translate(self, lines: Sequence[str], nbest: int) -> list[list[Hypothesis]]:
        sentences = [line for line in lines if line.strip()]
        answers = list(self.translate(sentences)) if sentences else []
        if len(answers) != len(sentences):
            raise ValueError(
                f"engine {self.name} returned {len(answers)} translations of {len(sentences)} lines"
            )
        lists, remaining = [], iter(answers)
        for line in lines:
            answer = next(remaining) if line.strip() else ""
            hypotheses = [Hypothesis(answer)] if isinstance(answer, str) else answer[:nbest]
            if not hypotheses or any(math.isnan(h.score) for h in hypotheses):
                raise ValueError(
                    f"engine {self.name} returned no translation, or a score of NaN, for {line[:80]!r}"
                )
            lists.append([replace(h, text=one_line(h.text)) for h in hypotheses])
        return lists


def resolve(step: Step, options: dict[str, Any], known: list[str]) -> PlannedStep:
    """Pick a step's options, and check its inputs against the names known so far."""
    if step.name in ("", DECODE, "train", "dev", *known):
        raise ValueError(f"step {step.name!r}: the name is empty or taken")
    for name in step.inputs:
        if name not in known and name in ("train", "dev"):
            raise OptionError(name, "is required by this engine")
        if name not in known:
            raise ValueError(f"step {step.name!r}: its input {name!r} is neither given nor an earlier step")
    picked = {}
    for name in step.options:
        found = {k: v for k, v in options.items() if name in (ALL_OPTIONS, k) or k.startswith(name + ".")}
        if not found and name != ALL_OPTIONS:
            raise ValueError(f"step {step.name!r}: {name!r} is no training option")
        picked.update(found)
    return PlannedStep(step.name, picked, list(step.inputs), step.threads, step.memory, step.gpus)
