import unittest

import tandem_plugin as tp
from my_metric import MyMetric


class TestMyMetric(unittest.TestCase):
    def test_ignores_case(self) -> None:
        evaluation = tp.Evaluation(output=["a dog", "a cat"], references=[["A dog", "A cow"]])
        self.assertEqual(MyMetric(ignore_case=True).score(evaluation).score, 50)
