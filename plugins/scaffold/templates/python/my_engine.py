"""An engine for Tandem. It must not print to standard output: use logging."""

import json
from itertools import islice

import tandem_plugin as tp


class MyEngine(tp.Engine, name="my-component"):
    """looks sentences up in its training corpus"""

    size: int = tp.option(100_000, min=1, help="pairs to remember")
    # Changing an option under "decode." retrains nothing.
    unknown: str = tp.option(
        "copy", key="decode.unknown", choices=["copy", "drop"], help="for a new sentence"
    )

    def train(self, job: tp.Job) -> None:
        """Leave a model in job.dir. To train in several steps, add the method plan(self, setup)."""
        memory = dict(islice(job.inputs["train"].pairs(), self.size))
        (job.dir / "memory.json").write_text(json.dumps(memory))

    def open(self, model: tp.Model) -> None:
        self.memory: dict[str, str] = json.loads((model.dir / "memory.json").read_text())

    def translate(self, lines: list[str]) -> list[str]:
        return [self.memory.get(line, line if self.unknown == "copy" else "") for line in lines]


if __name__ == "__main__":
    tp.serve(MyEngine)
