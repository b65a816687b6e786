"""The commands for plugins, and a plugin of each kind beside the same logic without Tandem. Losses are in nmt.py."""

import re
from pathlib import Path

from harness import python
from suite import scaffold
from suite.bench import LANGUAGE_FLAGS, Bench, Case, config, table
from suite.checks import close, lines, same_lines
from suite.race import STDOUT, Contestant, Race, process, python_start
from suite.scaffold import NAME, flag, in_both_languages

from cases.corpora import derived, noise_script, opusfilter

EXACT_MATCH = """
import sys
matches = [a == b for a, b in zip(open(sys.argv[1], "rb"), open(sys.argv[2], "rb"))]
print(100 * sum(matches) / len(matches))
"""
LOOK_UP = """
import json, sys
memory = json.load(open(sys.argv[1]))
sys.stdout.writelines(memory.get(line[:-1], line[:-1]) + "\\n" for line in sys.stdin)
"""


def corpus_makers(b: Bench, kind: str, prefix: str) -> dict[str, Contestant]:
    """Return the command and the config that apply a filter or a noise."""
    args: list[str | Path] = [*LANGUAGE_FLAGS, *b.raw("train", b.n), "--kind", NAME, "--out", prefix]
    operation = {f"data.new.{kind}.kind": NAME}
    by_command = in_both_languages(b, kind, "command", f"{prefix}.en", lambda p: b.command(*args, flag(p)))
    return by_command | in_both_languages(
        b, kind, "config", derived(b, {}).output, lambda p: derived(b, operation | scaffold.table(p))
    )


def filter_plugin(b: Bench) -> Race:
    rival = opusfilter(b, [{"LengthRatioFilter": {"threshold": 3.000001, "unit": "char"}}], False)
    return Race(corpus_makers(b, "filter", "kept"), {"OpusFilter's LengthRatioFilter": rival}, same_lines())


def noise_plugin(b: Bench) -> Race:
    rival = noise_script(b, "random.random() < 0.2", "del words[(len(words) + 1) // 2 :]")
    return Race(corpus_makers(b, "noise", "noisy"), rival, close("lines", lines, 0.1), baseline=True)


def metric_plugin(b: Bench) -> Race:
    """The source is scored as a translation, which a few lines are."""
    output, reference = b.raw("train", b.n)
    args: list[str | Path] = [reference, "-i", output, "-m", NAME, "-b", "-w", "6"]
    return Race(
        in_both_languages(b, "metric", "command", STDOUT, lambda p: b.command(*args, flag(p))),
        {"a plain Python script": process(python(), "-c", EXACT_MATCH, output, reference)},
        close("score", lambda path: float(re.findall(r"[\d.]+", path.read_text())[0]), 1e-4),
        baseline=True,
    )


def engine_plugin(b: Bench) -> Race:
    """The engine looks sentences up in its training corpus, here a tenth of the input."""
    source = b.raw("train", b.n)[0]
    settings = table("data.train", files=b.raw("train", max(1, b.n // 10)))
    settings |= table("system.memory", engine=NAME, train="train", test=[])
    training = config(settings | scaffold.table(scaffold.plugin(b, "engine", "Go")), "systems/memory/model")
    model = b.result(f"memory-{b.n}", training)
    return Race(
        in_both_languages(b, "engine", "command", STDOUT, lambda p: b.command(model, flag(p), stdin=source)),
        {"a plain Python script": process(python(), "-c", LOOK_UP, model / "memory.json", stdin=source)},
        same_lines(),
        baseline=True,
    )


def check(b: Bench) -> Race:
    ours = in_both_languages(b, "filter", "command", STDOUT, lambda p: b.command(*p))
    return Race(ours, python_start(), baseline=True)


def new(b: Bench) -> Race:
    ours = {
        f"command, {name}": b.command("filter", NAME, "--lang", name.lower()) for name in ("Go", "Python")
    }
    return Race(ours, python_start(), baseline=True)


CASES = [
    Case("plugin filter", "filter", filter_plugin, 20_000, "pairs"),
    Case("plugin noise", "noise", noise_plugin, 20_000, "pairs"),
    Case("plugin metric", "score", metric_plugin, 20_000, "lines"),
    Case("plugin engine", "translate", engine_plugin, 20_000, "lines"),
    Case("plugin check", "plugin check", check),
    Case("plugin new", "plugin new", new),
    Case(
        "plugin list", "plugin list", lambda b: Race({"command": b.command()}, python_start(), baseline=True)
    ),
]
