"""Losses, and the memory that they share with an engine."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._component import Component, OptionError, PlannedStep
from ._job import Input, Languages, Setup

ALIGNMENT = 64
RESULTS = ("loss", "d_log_prob", "d_entropy", "logits")


@dataclass(frozen=True)
class Needs:
    """What a loss reads, beside the values that every chunk has, and how it is combined."""

    entropy: bool = False
    logits: bool = False  # whole rows, which the loss replaces with its derivatives
    teacher: str = ""  # the key of a System option; the engine runs that model on the same pairs
    teacher_logits: bool = False
    # A penalty is added as it is. Any other loss stands in for NLL: under label smoothing e it counts
    # 1-e, and the cross-entropy to the uniform distribution counts e.
    penalty: bool = False


@dataclass(frozen=True)
class Training:
    """What a loss learns once."""

    languages: Languages
    vocabulary: Sequence[str]  # the target piece of each token
    inputs: Mapping[str, Input]  # what the loss's references refer to, by their keys


class Chunk:
    """A part of a training batch: whole sentences, with a row for each target token, the end included.

    Logarithms are natural. The arrays lie in the engine's memory, and are valid until compute returns.
    Those that Needs does not ask for are missing. Write results in place, or assign arrays to them.
    """

    rows: int
    update: int  # the number of updates before this batch
    token: NDArray[np.int32]  # the gold token, as an index into the vocabulary
    position: NDArray[np.int32]  # in the sentence, from 0; a sentence's rows follow each other
    sentence: NDArray[np.int32]  # the pair's number in the training corpus, from 0
    log_prob: NDArray[np.float32]  # of the gold token
    entropy: NDArray[np.float32]  # of the model's distribution
    teacher_log_prob: NDArray[np.float32]  # of the gold token
    # [rows, vocabulary]; a row may be shifted by any constant. The loss replaces logits with the derivatives
    # of the sum of its values by them.
    logits: NDArray[np.floating[Any]]
    teacher_logits: NDArray[np.float32]
    loss: NDArray[np.floating[Any]]  # gets the value of every row
    # These start at zero, and get the derivatives of the sum of loss. They are missing if there are logits.
    d_log_prob: NDArray[np.floating[Any]]
    d_entropy: NDArray[np.floating[Any]]

    def sentences(self) -> list[slice]:
        """Return the rows of each sentence."""
        starts = np.flatnonzero(self.position == 0).tolist()
        return [slice(*ends) for ends in zip(starts, [*starts[1:], self.rows], strict=True)]

    @staticmethod
    def of_sentence(logits: ArrayLike, tokens: Sequence[int]) -> Chunk:
        """Make the chunk of one sentence for a test, with all arrays but the teacher's."""
        chunk, rows = Chunk(), len(tokens)
        chunk.logits = np.array(logits, np.float32)
        log_probs = (chunk.logits - np.logaddexp.reduce(chunk.logits, axis=1, keepdims=True)).astype(
            np.float32
        )
        chunk.rows, chunk.update, chunk.token = rows, 0, np.array(tokens, np.int32)
        chunk.position, chunk.sentence = np.arange(rows, dtype=np.int32), np.zeros(rows, np.int32)
        chunk.log_prob = log_probs[chunk.position, chunk.token]
        chunk.entropy = -(np.exp(log_probs) * log_probs).sum(axis=1)
        chunk.loss, chunk.d_log_prob, chunk.d_entropy = np.zeros((3, rows), np.float32)
        return chunk


class Loss(Component):
    """A training objective of a neural engine. One instance serves a whole training run."""

    kind = "loss"

    def needs(self) -> Needs:
        """Say what the chunks must hold. It may depend on the options alone."""
        return Needs()

    def start(self, training: Training) -> None:
        """See the vocabulary and the references, before the first chunk."""

    @abstractmethod
    def compute(self, chunk: Chunk) -> None:
        """Set chunk.loss for every row, and the derivatives."""

    def state(self) -> bytes:
        """Return what the loss remembers of earlier chunks, for a checkpoint."""
        return b""

    def restore(self, state: bytes) -> None:
        """Take up a state again when training resumes, after start."""
        raise NotImplementedError(f"loss {self.name} has a method state, and so needs a method restore")

    def _plan(self, setup: Setup, options: dict[str, Any]) -> list[PlannedStep]:
        needs, types = self.needs(), {o.key: o.type for o in self._options.values()}
        if taken := types.keys() & {"kind", "weight"}:
            raise ValueError(f"option {min(taken)}: the host reads this key of every loss")
        if (needs.teacher or needs.teacher_logits) and types.get(needs.teacher) != "system":
            raise ValueError(
                f"loss {self.name} needs the teacher {needs.teacher!r}, which is no System option"
            )
        if needs.teacher and needs.teacher not in setup.inputs:
            raise OptionError(needs.teacher, "is required: the name of a system")
        return super()._plan(setup, options)

    def _compute(self, memory: mmap, needs: Needs, rows: int, vocabulary: int, update: int) -> None:
        shared = lay_out(memory, needs, rows, vocabulary)
        chunk = Chunk()
        vars(chunk).update(shared, rows=rows, update=update)
        self.compute(chunk)
        for name in RESULTS:
            result: Any = getattr(chunk, name, None)
            if result is shared.get(name):
                continue
            if name not in shared:
                raise ValueError(f"it set {name}, which a chunk with these needs does not have")
            if np.shape(result) != shared[name].shape:
                raise ValueError(
                    f"it returned {name} of the shape {np.shape(result)} for {rows} rows, not {shared[name].shape}"
                )
            shared[name][...] = result


def lay_out(memory: mmap, needs: Needs, rows: int, vocabulary: int) -> dict[str, NDArray[Any]]:
    """Return the arrays of a chunk, which lie in the order that the protocol fixes."""
    arrays, offset = {}, 0
    for name, wanted in (
        ("token", True),
        ("position", True),
        ("sentence", True),
        ("log_prob", True),
        ("entropy", needs.entropy),
        ("teacher_log_prob", bool(needs.teacher)),
        ("loss", True),
        ("d_log_prob", not needs.logits),
        ("d_entropy", needs.entropy and not needs.logits),
        ("logits", needs.logits),
        ("teacher_logits", needs.teacher_logits),
    ):
        if wanted:
            shape = (rows, vocabulary) if name.endswith("logits") else (rows,)
            dtype = "int32" if name in ("token", "position", "sentence") else "float32"
            arrays[name] = np.frombuffer(memory, dtype, math.prod(shape), offset).reshape(shape)
            arrays[name].flags.writeable = name in RESULTS
            offset += -(-arrays[name].nbytes // ALIGNMENT) * ALIGNMENT
    return arrays
