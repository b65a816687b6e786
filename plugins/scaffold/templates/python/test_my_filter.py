import unittest

import tandem_plugin as tp
from my_filter import MyFilter


class TestMyFilter(unittest.TestCase):
    def test_verdicts(self) -> None:
        pairs = [tp.Pair("Hund", "dogs"), tp.Pair("Ja", "Click here to subscribe")]
        self.assertEqual(MyFilter().judge(pairs), [tp.Verdict(1), tp.Verdict(0, "length ratio")])
