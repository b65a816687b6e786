import math
import unittest

import tandem_plugin as tp
from my_loss import MyLoss


class TestMyLoss(unittest.TestCase):
    def test_even_odds(self) -> None:
        chunk = tp.Chunk.of_sentence(logits=[[0.0, 0.0]], tokens=[1])
        MyLoss(epsilon=2).compute(chunk)
        self.assertAlmostEqual(float(chunk.loss[0]), math.log(2) + 1, places=5)
