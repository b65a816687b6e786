"""Metrics."""

import json
import math
from abc import abstractmethod
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar

from ._component import Component, OptionError, PlannedStep
from ._job import Input, Job, Languages, Setup, read_lines


@dataclass(frozen=True)
class Evaluation:
    """A system's translation of a test set. Its texts have the same number of lines, at least one."""

    output: list[str]
    references: list[list[str]]  # one or more whole translations
    source: list[str] | None = None  # None if the test set is references alone
    baseline: list[str] | None = None  # the output to test against
    languages: Languages = field(default_factory=Languages)
    # The corpora behind output and baseline, if the metric sets reads_training.
    train: Input | None = None
    baseline_train: Input | None = None


@dataclass(frozen=True)
class Score:
    """A metric's verdict."""

    score: float
    signature: str = ""  # every setting that affects the score, as "key:value|key:value"
    name: str = ""  # how the metric is shown, if not by its name
    ci: tuple[float, float] | None = None  # the ends of the 95% confidence interval
    p_value: float | None = None  # of a paired test against the baseline
    lower_is_better: bool = False
    ideal: float | None = None  # the best score, if it is neither the highest nor the lowest
    decimals: int = 2


class Metric(Component):
    """Scores a system's output."""

    kind = "metric"
    reads_training: ClassVar[bool] = False

    @abstractmethod
    def score(self, evaluation: Evaluation) -> Score | float:
        """Return a finite score."""

    def _plan(self, setup: Setup, options: dict[str, Any]) -> list[PlannedStep]:
        if not self.reads_training:
            setup = replace(setup, inputs=[i for i in setup.inputs if i not in ("train", "baseline-train")])
        elif "train" not in setup.inputs:
            raise OptionError("", f"{self.name} needs the training corpus, and a system has no train")
        return super()._plan(setup, options)

    def _run(self, job: Job) -> None:
        result = self.score(read_evaluation(job))
        score = result if isinstance(result, Score) else Score(result)
        if not all(
            math.isfinite(x or 0) for x in (score.score, score.p_value, score.ideal, *(score.ci or ()))
        ):
            raise ValueError(f"metric {self.name} returned NaN or an infinity: {score}")
        fields = asdict(replace(score, name=score.name or self.name))
        (job.dir / "score.json").write_text(json.dumps(fields, default=float) + "\n")


def read_evaluation(job: Job) -> Evaluation:
    test, path = job.inputs["test"], job.inputs["output"].path
    output = list(read_lines(path))
    if not output or not test.target:
        raise ValueError(f"cannot score {path}: it is empty, or the test set has no reference")

    def read(other: str) -> list[str]:
        lines = list(read_lines(other))
        if len(lines) != len(output):
            raise ValueError(f"{path} has {len(output)} lines and {other} has {len(lines)}")
        return lines

    return Evaluation(
        output,
        [read(reference) for reference in (test.target, *test.references)],
        read(test.source) if test.source else None,
        read(job.inputs["baseline"].path) if "baseline" in job.inputs else None,
        job.languages,
        job.inputs.get("train"),
        job.inputs.get("baseline-train"),
    )
