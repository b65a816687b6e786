"""The kit on its own. The tests of package conformance run it under a host."""

import json
import math
import mmap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import tandem_plugin as tp
from tandem_plugin._component import instance
from tandem_plugin._loss import lay_out
from tandem_plugin._service import Service

DE_EN = tp.Languages("de", "en")


def text(folder: Path, name: str, content: str) -> str:
    (folder / name).write_bytes(content.encode())
    return str(folder / name)


def job(folder: Path, name: str) -> tp.Job:
    corpus = tp.Input(source=text(folder, "de", "a\u2028b\rc\n\n"), target=text(folder, "en", "x\ny"))
    return tp.Job("step", DE_EN, {name: corpus, "output": tp.Input(corpus.target)}, folder)


class WordList(tp.Filter):
    limit: float = tp.option(2, min=1)
    words: list[tp.File] = tp.option([])
    beam: int = tp.option(key="decode.beam")
    answer: Callable[[list[tp.Pair]], list[Any]]

    def judge(self, pairs: list[tp.Pair]) -> list[tp.Verdict | float]:
        return self.answer(pairs)


def test_options_are_declared_by_their_annotations() -> None:
    assert WordList.name == "word-list"
    assert {o.key: (o.type, o.is_list, repr(o.default)) for o in WordList._options.values()} == {
        "limit": ("float", False, "2.0"),
        "words": ("file", True, "[]"),
        "decode.beam": ("int", False, "None"),
    }
    with pytest.raises(TypeError, match="no option limits"):
        WordList(limits=3)
    with pytest.raises(TypeError, match="option table: annotate"):

        class Wrong(tp.Filter):
            table: dict[str, int] = tp.option({})


def test_a_step_sees_only_what_it_declared() -> None:
    component = instance(WordList, {"decode.beam": 4}, {"words.0": tp.Input("/a"), "words.1": tp.Input("/b")})
    assert (component.beam, list(map(str, component.words))) == (4, ["/a", "/b"])
    with pytest.raises(AttributeError, match="option limit has no value"):
        _ = component.limit


def test_serve_names_a_missing_method() -> None:
    class Idle(tp.Metric):
        pass

    with pytest.raises(TypeError, match="Idle lacks the method score"):
        Service([Idle])


def test_filter_writes_a_row_for_each_pair(tmp_path: Path) -> None:
    component = WordList()
    component.answer = lambda pairs: [np.float32(len(pairs[0].source)), tp.Verdict(0, "no\tsource\n")]
    component._run(job(tmp_path, "unfiltered"))
    assert (tmp_path / "scores.tsv").read_text() == "score\treason\n5.0\t\n0.0\tno source \n"


@pytest.mark.parametrize(
    ("answer", "cause"), [([1], "1 verdicts on 2 pairs"), ([1, math.nan], "NaN .* line 2")]
)
def test_filter_faults(tmp_path: Path, answer: list[float], cause: str) -> None:
    component = WordList()
    component.answer = lambda pairs: answer
    with pytest.raises(ValueError, match=cause):
        component._run(job(tmp_path, "unfiltered"))


def test_noise_follows_the_clean_pairs(tmp_path: Path) -> None:
    class Broken(tp.Noise):
        def make(self, clean: Iterator[tp.Pair], job: tp.Job) -> list[tp.Pair]:
            return [tp.Pair("q", next(clean).target + "\nz")]

    Broken()._run(job(tmp_path, "clean"))
    assert (tmp_path / "target.txt").read_text() == "x\ny\nx z\n"
    assert (tmp_path / "labels.txt").read_text() == "clean\nclean\nbroken\n"


def test_metric_must_be_finite(tmp_path: Path) -> None:
    class Fixed(tp.Metric):
        value: float = tp.option()

        def score(self, evaluation: tp.Evaluation) -> float:
            return self.value

    Fixed(value=np.float32(0.5))._run(job(tmp_path, "test"))
    assert (
        json.loads((tmp_path / "score.json").read_text()).items() >= {"name": "fixed", "score": 0.5}.items()
    )
    with pytest.raises(ValueError, match="NaN"):
        Fixed(value=math.nan)._run(job(tmp_path, "test"))


class Shouter(tp.Engine):
    size: int = tp.option(1)
    beam: int = tp.option(5, key="decode.beam")

    def train(self, job: tp.Job) -> None:
        pass

    def open(self, model: tp.Model) -> None:
        pass

    def translate(self, lines: list[str]) -> list[str]:
        return [line.upper() + "\n!" for line in lines if line != "lost"]


def test_engine_keeps_decoding_apart_from_training() -> None:
    options = {"size": 1, "decode.beam": 5}
    training, decoding = Shouter()._plan(tp.Setup(DE_EN, ["dev", "train", "train.0"]), options)
    assert (training.options, training.inputs, decoding.options) == (
        {"size": 1},
        ["train", "dev"],
        {"decode.beam": 5},
    )
    with pytest.raises(tp.OptionError, match="train: is required"):
        Shouter()._plan(tp.Setup(DE_EN), options)


def test_engine_gives_a_line_for_each_line() -> None:
    assert Shouter()._translate([" ", "a"], 1) == [[tp.Hypothesis("")], [tp.Hypothesis("A !")]]
    with pytest.raises(ValueError, match="1 translations of 2 lines"):
        Shouter()._translate(["lost", "a"], 1)


def test_loss_results_reach_shared_memory() -> None:
    class Assigning(tp.Loss):
        rows: int = tp.option()

        def compute(self, chunk: tp.Chunk) -> None:
            chunk.loss = np.ones(self.rows)
            chunk.d_log_prob -= 2

    memory = mmap.mmap(-1, 4096)
    Assigning(rows=3)._compute(memory, tp.Needs(), 3, 10, 0)
    arrays = lay_out(memory, tp.Needs(), 3, 10)
    assert (arrays["loss"].tolist(), arrays["d_log_prob"].tolist()) == ([1, 1, 1], [-2, -2, -2])
    with pytest.raises(ValueError, match=r"shape \(1,\) for 3 rows"):
        Assigning(rows=1)._compute(memory, tp.Needs(), 3, 10, 0)
