"""Filters and the audit, beside OpusFilter; and noise."""

from collections.abc import Callable
from functools import partial

from harness import THREADS, python
from suite.bench import LANGUAGE_FLAGS, LANGUAGES, Bench, Case, Settings, config, table
from suite.checks import close, lines
from suite.race import Contestant, Race, process

from filter import Filters, counterparts, run_opusfilter

# A script that adds a noisy copy of some pairs: {chosen} says whether to, and {change} alters the target's words.
NOISE = """
import random, sys
source, target = (open(path, "rb").readlines() for path in sys.argv[1:])
with open("noisy.sw", "wb") as sw, open("noisy.en", "wb") as en, open("noisy.label", "wb") as labels:
    sw.writelines(source), en.writelines(target), labels.write(b"clean\\n" * len(source))
    for s, t in zip(source, target):
        if {chosen}:
            words = t.split()
            {change}
            sw.write(s), en.write(b" ".join(words) + b"\\n"), labels.write(b"noise\\n")
"""


def derived(b: Bench, operation: Settings) -> Contestant:
    """Return a run that makes a corpus by one operation, and exports it."""
    corpora = table("data.all", files=b.raw("train", b.n)) | table("data.new", export=True, **{"from": "all"})
    return config({**corpora, **operation}, "data/new/corpus.en")


def opusfilter(b: Bench, filters: Filters, unique: bool) -> Contestant:
    return Contestant(partial(run_opusfilter, b.raw("train", b.n), filters, unique, THREADS), "kept.en")


def rules(b: Bench) -> dict[str, Contestant]:
    python("pycld2")
    return {"OpusFilter's rules, with cld2": opusfilter(b, counterparts(LANGUAGES, "Cld2Filter"), True)}


def rules_and_alignment(b: Bench) -> dict[str, Contestant]:
    """Rules cannot find misaligned pairs, as the default filter does. For that, OpusFilter trains an aligner too."""
    python("pycld2", "eflomal")
    filters = counterparts(LANGUAGES, "Cld2Filter")
    filters.append({"WordAlignFilter": {"src_threshold": 9, "tgt_threshold": 9}})
    return {"OpusFilter's rules and its alignment filter": opusfilter(b, filters, True)}


def filter_by(kind: str, rivals: Callable[[Bench], dict[str, Contestant]], b: Bench) -> Race:
    """Each tool has its own definitions, so what they keep is shown and need not agree."""
    sides = b.raw("train", b.n)
    ours = {
        "command": b.command(*LANGUAGE_FLAGS, *sides, "--kind", kind, "--out", "kept", output="kept.en"),
        "config": derived(b, {"data.new.filter": kind}),
        "Go API": b.library("filter", kind, *sides, output="kept.en"),
    }
    return Race(ours, rivals(b), lambda ours, theirs: f"keeps {lines(ours)} / {lines(theirs)}")


def audit(b: Bench) -> Race:
    return Race({"command": b.command(*LANGUAGE_FLAGS, *b.raw("train", b.n))}, rules(b))


def noise_script(b: Bench, chosen: str, change: str) -> dict[str, Contestant]:
    script = NOISE.format(chosen=chosen, change=change)
    return {"a plain Python script": process(python(), "-c", script, *b.raw("train", b.n), output="noisy.en")}


def noise(b: Bench) -> Race:
    sides, kind = b.raw("train", b.n), "misordered-target"
    ours = {
        "command": b.command(*LANGUAGE_FLAGS, *sides, "--kind", kind, "--out", "noisy", output="noisy.en"),
        "config": derived(b, {"data.new.noise.kind": kind}),
        "Go API": b.library("noise", kind, *sides, output="noisy.en"),
    }
    rival = noise_script(b, "True", "random.shuffle(words)")
    return Race(ours, rival, close("lines", lines, 0.02), baseline=True)


CASES = [
    Case("filter rules", "filter", partial(filter_by, "rules", rules), 10_000, "pairs"),
    Case("filter default", "filter", partial(filter_by, "default", rules), 10_000, "pairs"),
    Case("filter aligning", "filter", partial(filter_by, "default", rules_and_alignment), 10_000, "pairs"),
    Case("audit", "audit", audit, 10_000, "pairs"),
    Case("noise", "noise", noise, 20_000, "pairs"),
]
