import unittest
from pathlib import Path

import tandem_plugin as tp
from my_noise import MyNoise


class TestMyNoise(unittest.TestCase):
    def test_cuts_the_target(self) -> None:
        job = tp.Job("noise", tp.Languages("de", "en"), {}, Path())
        noisy = MyNoise(amount=1).make(iter([tp.Pair("Der Hund bellt.", "The dog barks.")]), job)
        self.assertEqual(list(noisy), [("Der Hund bellt.", "The dog")])
