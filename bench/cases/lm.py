"""Language models of order 5, beside KenLM."""

import tempfile
from functools import partial
from pathlib import Path

from harness import run, tool
from suite.bench import Bench, Case, tandem
from suite.checks import close
from suite.race import Check, Contestant, Race, checksum, process

from lm import LOADS, MEMORIES, STRUCTURES, perplexity

TRAINING_LINES = 30_000  # of the model that is queried
TEST_LINES = 1800
TOLERANCE = 1e-4


def lmplz(text: Path) -> dict[str, Contestant]:
    command = [tool("lmplz"), "-o", "5", "-T", ".", "--discount_fallback"]
    return {f"lmplz -S {memory}": process(*command, "-S", memory, stdin=text) for memory in MEMORIES}


def english(b: Bench, part: str, lines: int) -> Path:
    return b.tokens(part, lines)[1]


def arpa(b: Bench, lines: int, part: str = "train") -> Path:
    return b.result(f"arpa-{part}-{lines}", tandem("lm", "build", "-o", "5", english(b, part, lines)))


def binary(b: Bench, lines: int, part: str = "train") -> Path:
    compiler = tandem("lm", "compile", arpa(b, lines, part), "model", output="model")
    return b.result(f"lm-{part}-{lines}", compiler)


def build_binary(model: Path, layout: str) -> Contestant:
    return process(tool("build_binary"), *STRUCTURES[layout], model, "model", output="model")


def test_perplexity(b: Bench, model: Path) -> float:
    """Query a model of either toolkit."""
    with model.open("rb") as file, tempfile.NamedTemporaryFile() as summary:
        query = [tool("query")] if file.read(7) == b"mmap lm" else [tool("tandem"), "lm", "query"]
        run([*query, "-v", "summary", model], english(b, "test", b.scaled(TEST_LINES)), Path(summary.name))
        return perplexity(Path(summary.name))


def same_model(b: Bench) -> Check:
    return close("perplexity", partial(test_perplexity, b), TOLERANCE)


def build(b: Bench) -> Race:
    text = english(b, "train", b.n)
    ours = {"command": b.command("-o", "5", text), "Go API": b.library("estimate", text)}
    return Race(ours, lmplz(text), same_model(b))


def compile_to(layout: str, b: Bench) -> Race:
    model = arpa(b, b.n)
    return Race(
        {"command": b.command("--layout", layout, model, "model", output="model")},
        {f"build_binary {STRUCTURES[layout][-1]}": build_binary(model, layout)},
        same_model(b),
    )


def query(b: Bench) -> Race:
    """KenLM's query can use only one thread."""
    lines, text = b.scaled(TRAINING_LINES), english(b, "test", b.n)
    ours, theirs = binary(b, lines), b.result("probing", build_binary(arpa(b, lines), "hashed"))
    peer = [tool("query"), "-v", "summary"]
    return Race(
        {
            "command": b.command("-v", "summary", ours, text),
            "command, 1 thread": b.command("--threads", "1", "-v", "summary", ours, text),
            "Go API, 1 thread": b.library("query", ours, text),
        },
        {f"query -l {load}": process(*peer, "-l", load, theirs, stdin=text) for load in LOADS},
        close("perplexity", perplexity, TOLERANCE),
    )


def export(b: Bench) -> Race:
    original = arpa(b, b.n)
    return Race(
        {"command": b.command(binary(b, b.n))},
        checksum("the ARPA file", original),
        lambda ours, _: same_model(b)(ours, original),
        baseline=True,
    )


def interpolate(b: Bench) -> Race:
    """KenLM has no linear interpolation. What its users can do is estimate one model from both texts."""
    parts = {"train": b.n, "dev": max(1, b.n // 20)}
    both = b"".join(english(b, part, lines).read_bytes() for part, lines in parts.items())
    rivals = lmplz(b.kept(f"joined-{b.n}", lambda to: to.write_bytes(both)))
    models = [binary(b, lines, part) for part, lines in parts.items()]
    ours = {"command": b.command(*models, "--dev", english(b, "test", b.scaled(TEST_LINES)))}
    return Race(ours, {f"{name} on both texts": rival for name, rival in rivals.items()}, baseline=True)


CASES = [
    Case("lm build", "lm build", build, 3000, "lines"),
    Case("lm compile hashed", "lm compile", partial(compile_to, "hashed"), 3000, "lines"),
    Case("lm compile compact", "lm compile", partial(compile_to, "compact"), 3000, "lines"),
    Case("lm query", "lm query", query, 20_000, "lines"),
    Case("lm export", "lm export", export, 3000, "lines"),
    Case("lm interpolate", "lm interpolate", interpolate, 3000, "lines"),
]
