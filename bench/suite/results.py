"""The file of results: JSON Lines, of which the last for a case and a size counts."""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from harness import Run

FORMAT = 1


@dataclass(frozen=True)
class Entry:
    """How one interface fared. The note is that of the check, or else the cause of the failure or the skip."""

    state: Literal["measured", "skipped", "failed"]
    note: str
    ours: Run | None = None
    theirs: Run | None = None

    def speed(self) -> float | None:
        return self.theirs.wall / self.ours.wall if self.ours and self.theirs else None


@dataclass(frozen=True)
class Result:
    """A race: the size of its input, the fastest rival, and an entry for each of Tandem's interfaces."""

    units: int
    rival: str
    baseline: bool
    entries: dict[str, Entry]

    def summary(self) -> str:
        return "; ".join(
            f"{name} {entry.speed():.3g}x"
            if entry.state == "measured"
            else f"{name} {entry.state}: {entry.note}"
            for name, entry in self.entries.items()
        )


def parse_entry(record: dict[str, Any]) -> Entry:
    ours, theirs = (Run(**record[side]) if record[side] else None for side in ("ours", "theirs"))
    return Entry(record["state"], record["note"], ours, theirs)


class Results:
    """The results at one scale and number of cores. Each names the build of tandem that it is of."""

    def __init__(self, path: Path, scale: float, cores: int, program: str) -> None:
        self.path, self.program = path, program
        self.setting = {"format": FORMAT, "scale": scale, "cores": cores}
        self.latest: dict[tuple[str, str], Result] = {}
        self.programs: dict[tuple[str, str], str] = {}
        path.touch()
        for number, line in enumerate(path.read_text().splitlines(), 1):
            try:
                record = json.loads(line)
            except ValueError as error:
                sys.exit(f"{path}:{number}: {error}; remove the line")
            if self.setting.items() <= record.items():
                key, result = (record["case"], record["size"]), record["result"]
                entries = {name: parse_entry(entry) for name, entry in result["entries"].items()}
                self.latest[key] = Result(**result | {"entries": entries})
                self.programs[key] = record["program"]

    def done(self, case: str, size: str) -> bool:
        result = self.latest.get((case, size))
        return result is not None and all(entry.state == "measured" for entry in result.entries.values())

    def add(self, case: str, size: str, result: Result) -> None:
        self.latest[case, size], self.programs[case, size] = result, self.program
        record = {"program": self.program, "case": case, "size": size, "result": asdict(result)}
        with self.path.open("a") as file:
            print(json.dumps(self.setting | record), file=file)
