import tempfile
import unittest
from pathlib import Path

import tandem_plugin as tp
from my_engine import MyEngine


class TestMyEngine(unittest.TestCase):
    def test_remembers(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            folder, engine = Path(name), MyEngine()
            (folder / "de").write_text("Hund\n")
            (folder / "en").write_text("dog\n")
            corpus = tp.Input(source=str(folder / "de"), target=str(folder / "en"))
            engine.train(tp.Job("training", tp.Languages("de", "en"), {"train": corpus}, folder))
            engine.open(tp.Model(folder))
        self.assertEqual(engine.translate(["Hund", "Katze"]), ["dog", "Katze"])
