"""Run one race."""

import shutil
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from harness import Missing, Run, fastest

from suite.bench import Bench
from suite.race import Contestant, Race
from suite.results import Entry, Result

PATIENCE = 1.5  # seconds; a contestant that has taken so long, with its preparation, is not repeated
PROBLEMS = (SystemExit, OSError, ValueError)  # of a contestant, or of an output that is absent or malformed


@dataclass
class Lane:
    """The runs of one contestant. The folder keeps the output of the last."""

    contestant: Contestant
    folder: Path
    runs: list[Run] = field(default_factory=list)
    spent: float = 0

    def run(self) -> None:
        if self.spent < PATIENCE:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir()
            start = time.perf_counter()
            self.runs.append(self.contestant.start(self.folder))
            self.spent += time.perf_counter() - start

    def output(self) -> Path:
        return self.folder / self.contestant.output


def problem(end: BaseException) -> Entry:
    return Entry("skipped" if isinstance(end, Missing) else "failed", str(end))


def run_race(race: Race, units: int, work: Path, repeats: int) -> Result:
    """Let the contestants take turns. One of Tandem's that cannot run costs only its own row."""
    ours = {name: Lane(c, work / f"ours{i}") for i, (name, c) in enumerate(race.ours.items())}
    rivals = {name: Lane(c, work / f"rival{i}") for i, (name, c) in enumerate(race.rivals.items())}
    problems: dict[str, Entry] = {}
    for _ in range(repeats):
        for lane in rivals.values():
            lane.run()
        for name in [name for name in ours if name not in problems]:
            try:
                ours[name].run()
            except PROBLEMS as end:
                problems[name] = problem(end)
    best, rival = min(rivals.items(), key=lambda item: fastest(item[1].runs).wall)

    def entry(lane: Lane) -> Entry:
        costs = fastest(lane.runs), fastest(rival.runs)
        try:
            return Entry("measured", race.check(lane.output(), rival.output()) if race.check else "", *costs)
        except PROBLEMS as end:
            return Entry("failed", str(end), *costs)

    entries = {name: problems.get(name) or entry(lane) for name, lane in ours.items()}
    return Result(units, best, race.baseline, entries)


def measure(bench: Bench, repeats: int) -> Result:
    with tempfile.TemporaryDirectory(dir=bench.inputs) as work:
        try:
            return run_race(bench.case.race(bench), bench.n, Path(work), repeats)
        except PROBLEMS as end:
            return Result(bench.n, "", False, {"all": problem(end)})
