"""Kinds of noise."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

from ._component import Component
from ._job import Job, Pair, create, one_line


class Noise(Component):
    """Makes noisy pairs, which are added to a clean corpus. An option named seed gets the config's seed."""

    kind = "noise"

    @abstractmethod
    def make(self, clean: Iterator[Pair], job: Job) -> Iterable[Pair]:
        """Return or yield the pairs to add. They follow the clean ones, labelled with the noise's name."""

    def _run(self, job: Job) -> None:
        clean = job.inputs["clean"]
        with (
            create(job.dir / "source.txt") as sources,
            create(job.dir / "target.txt") as targets,
            create(job.dir / "labels.txt") as labels,
        ):
            for label, pairs in (("clean", clean.pairs()), (self.name, self.make(clean.pairs(), job))):
                for source, target in pairs:
                    sources.write(one_line(source) + "\n")
                    targets.write(one_line(target) + "\n")
                    labels.write(label + "\n")
