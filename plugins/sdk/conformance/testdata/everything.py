"""A plugin with every template and example, a loss with state and a teacher, and components that fail."""

import logging
import sys

import numpy as np

import tandem_plugin as tp
from my_engine import MyEngine
from my_filter import MyFilter
from my_loss import MyLoss
from my_metric import MyMetric
from my_noise import MyNoise
from unlikelihood import Unlikelihood
from verbatim import Verbatim


class Taught(tp.Loss):
    teacher: tp.System = tp.option()
    first = -1

    def needs(self) -> tp.Needs:
        return tp.Needs(entropy=True, teacher="teacher", teacher_logits=True)

    def compute(self, chunk: tp.Chunk) -> None:
        logging.getLogger(__name__).info("a record among the answers")
        if self.first < 0:
            self.first = chunk.update
        weight = (
            np.exp(chunk.teacher_log_prob) + chunk.teacher_logits.std(axis=1) + (chunk.update > self.first)
        )
        chunk.loss = -weight * chunk.log_prob - chunk.entropy
        chunk.d_log_prob -= weight
        chunk.d_entropy -= 1

    def state(self) -> bytes:
        return str(self.first).encode()

    def restore(self, state: bytes) -> None:
        self.first = int(state)


class Raises(tp.Filter):
    def judge(self, pairs: list[tp.Pair]) -> list[float]:
        return [1 / len(pair.source) for pair in pairs]


class Prints(tp.Metric):
    def score(self, evaluation: tp.Evaluation) -> float:
        print("scoring")
        return 1


class Exits(tp.Metric):
    def score(self, evaluation: tp.Evaluation) -> float:
        sys.exit(7)


class Refuses(Prints):
    def check(self, setup: tp.Setup) -> None:
        raise tp.OptionError("limit", "is too low" + " by far" * 50)


class Nan(tp.Loss):
    def compute(self, chunk: tp.Chunk) -> None:
        chunk.loss = chunk.log_prob * np.nan


class Short(tp.Loss):
    def compute(self, chunk: tp.Chunk) -> None:
        chunk.loss = -chunk.log_prob[:1]


GOOD = MyEngine, MyFilter, MyLoss, MyMetric, MyNoise, Unlikelihood, Verbatim, Taught
tp.serve(*GOOD, Raises, Prints, Exits, Refuses, Nan, Short)
