"""Token-level unlikelihood (Welleck et al. 2020, "Neural Text Generation with Unlikelihood Training").

It lowers the probability of repeating a token that the sentence already has, unless that is the gold one:

    loss = -sum of ln(1 - p(c)) over those candidates c

It is a penalty, to be added to NLL: loss = ["nll", { kind = "unlikelihood", weight = 0.5 }]
"""

import numpy as np

import tandem_plugin as tp

# Keeps the loss finite where a candidate has all the probability.
FLOOR = 1e-5


class Unlikelihood(tp.Loss):
    """penalty on the probability of repeating an earlier token"""

    window: int = tp.option(
        0, min=0, help="how many earlier tokens are candidates; 0 means all in the sentence"
    )

    def needs(self) -> tp.Needs:
        return tp.Needs(logits=True, penalty=True)

    def compute(self, chunk: tp.Chunk) -> None:
        rows, tokens = self.candidates(chunk)
        p = (
            chunk.logits
        )  # [rows, vocabulary]; in place, it becomes the probabilities and then the derivatives
        p -= (p[np.arange(chunk.rows), chunk.token] - chunk.log_prob)[:, None]
        np.exp(p, out=p)
        chosen = p[rows, tokens]
        rest = np.maximum(1 - chosen, FLOOR)
        odds = chosen / rest
        chunk.loss = np.bincount(rows, -np.log(rest), chunk.rows).astype(np.float32)
        # By logit j, the derivative is the sum over c of odds(c) ([j = c] - p(j)).
        p *= -np.bincount(rows, odds, chunk.rows).astype(np.float32)[:, None]
        p[rows, tokens] += odds

    def candidates(self, chunk: tp.Chunk) -> np.typing.NDArray[np.int64]:
        """Return [2, candidates]: their rows and tokens, with no pair twice."""
        size = chunk.logits.shape[1]
        found = [np.empty(0, np.int64)]
        for back in range(1, min(self.window or chunk.rows, int(chunk.position.max())) + 1):
            rows = np.flatnonzero(chunk.position >= back)
            earlier = chunk.token[rows - back]
            found.append((rows * size + earlier)[earlier != chunk.token[rows]])
        return np.stack(np.divmod(np.unique(np.concatenate(found)), size))


if __name__ == "__main__":
    tp.serve(Unlikelihood)
