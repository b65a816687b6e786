"""A kind of noise for Tandem. It must not print to standard output: use logging."""

import random
from collections.abc import Iterator

import tandem_plugin as tp


class MyNoise(tp.Noise, name="my-component"):
    """copies of pairs whose targets are cut in half"""

    amount: float = tp.option(0.2, min=0, max=1, help="share of the pairs that get a noisy copy")
    seed: int = tp.option(1, help="seed of the random choices")  # Tandem sets it

    def make(self, clean: Iterator[tp.Pair], job: tp.Job) -> Iterator[tp.Pair]:
        """Yield the pairs to add to the clean ones."""
        chance = random.Random(self.seed)
        for source, target in clean:
            if chance.random() < self.amount:
                words = target.split()
                yield tp.Pair(source, " ".join(words[: (len(words) + 1) // 2]))


if __name__ == "__main__":
    tp.serve(MyNoise)
