"""A loss for Tandem. It must not print to standard output: use logging."""

import numpy as np

import tandem_plugin as tp


class MyLoss(tp.Loss, name="my-component"):
    """NLL plus a multiple of the probability that the gold token lacks"""

    epsilon: float = tp.option(1.0, min=-1, help="weight of 1 - p; 0 gives NLL")

    def needs(self) -> tp.Needs:
        """This can ask for the entropy, a teacher, or whole rows of logits."""
        return tp.Needs()

    def compute(self, chunk: tp.Chunk) -> None:
        """Give each target token its loss, and the derivative by its natural log-probability.

        Tandem averages over the batch, and adds label smoothing.
        """
        p = np.exp(chunk.log_prob)
        chunk.loss = -chunk.log_prob + self.epsilon * (1 - p)
        chunk.d_log_prob = -1 - self.epsilon * p


if __name__ == "__main__":
    tp.serve(MyLoss)
