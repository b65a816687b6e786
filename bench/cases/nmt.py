"""The neural engine on the CPU, beside PyTorch and CTranslate2; and the hybrids, beside their parents.

The peers are timed without their start, their loading and their subwords. Tandem is timed with all of them.
Decoding has a case for each precision of the peer. Where Tandem lacks int8, its fp32 meets that too.
"""

import hashlib
import json
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import THREADS, Command, Run, python, read_lines, run, tool
from hybrid import allowance
from suite import scaffold
from suite.bench import LANGUAGES, Bench, Case, config, table, tandem
from suite.checks import close, similar_text
from suite.race import STDOUT, Contestant, Race
from translate import BACK_ENDS

from cases import smt
from cases.models import WEIGHTS, log_probability
from nmt import TUNED_MALLOC, pytorch_command

MODEL = "systems/nmt/model"
CPU = ["--device", "cpu"]
FEATURES = Path("/proc/cpuinfo").read_text().split()

# Unless a model is given, one has to learn in a few minutes to end its sentences, so all its text is short.
SHORT_WORDS, SHORT_PAIRS = 16, 5000
QUICK = {"epochs": 8, "batch_tokens": 1024, "warmup": 300, "learning_rate": 0.001, "dropout": 0.1}
LEAST_CHRF = 50  # against CTranslate2; so unsure a model is swayed by the rounding to int8

# Runs a script of bench/ as if PyTorch and transformers were absent. CTranslate2 would load them, and needs neither.
LEAN = """
import runpy, sys
sys.modules["torch"] = sys.modules["transformers"] = None
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


def system(sides: list[Path], **keys: object) -> dict[str, object]:
    keys = {"engine": "nmt", "train": "train", "test": [], "device": "cpu"} | keys
    return {"data.train.files": sides} | table("system.nmt", **keys)


def self_timed(command: Command, env: dict[str, str], key: str, folder: Path) -> Run:
    """Run a peer that prints, as JSON, the seconds of its work alone."""
    cost = run(command, stdout=folder / "times.json", env=env, cwd=folder)
    return replace(cost, wall=json.loads((folder / "times.json").read_text())[key])


def train(preset: str, b: Bench) -> Race:
    """One epoch, with each side's best precision."""
    sides = b.raw("train", b.n)
    subwords = b.result(f"subwords-{b.n}", tandem("subword", "learn", *sides, "--out", "m", output="m"))
    precision = "bf16" if "avx512_bf16" in FEATURES else "fp32"
    flags = [f"--preset={preset}", f"--precision={precision}", f"--threads={THREADS}"]

    def pytorch(folder: Path) -> Run:
        return self_timed(pytorch_command(subwords, sides, folder, flags), TUNED_MALLOC, "seconds", folder)

    settings = system(sides, preset=preset, epochs=1)
    ours = {"config": config(settings)}
    if preset == "tiny":
        nll = settings | table("system.nmt.loss", kind=scaffold.NAME, epsilon=0.0)
        ours["Go API"] = b.library("nmt-train", *sides)
        ours |= scaffold.in_both_languages(b, "loss", "config", "", lambda p: config(nll | scaffold.table(p)))
    return Race(ours, {f"PyTorch's warm loop alone, {precision}, tuned malloc": Contestant(pytorch)})


def short(b: Bench, part: str, lines: int) -> list[Path]:
    """Return short pairs of the training corpus: its first for `train`, and its last for `test`."""

    def make(side: int, to: Path) -> None:
        pairs = zip(*(read_lines(b.corpus / f"train.{language}.gz") for language in LANGUAGES), strict=True)
        texts = [pair[side] for pair in pairs if len(pair[1].split()) <= SHORT_WORDS]
        to.write_bytes(b"".join(texts[:lines] if part == "train" else texts[-lines:]))

    return [b.kept(f"short-{lines}-{part}.{name}", partial(make, i)) for i, name in enumerate(LANGUAGES)]


def held_out(b: Bench) -> list[Path]:
    """Return pairs that the trained model has not seen, and is fit for."""
    return b.raw("test", b.n) if b.nmt_model else short(b, "test", b.n)


def trained(b: Bench) -> Path:
    """Return the folder of the model that translates."""
    return b.nmt_model or b.result(
        "nmt", config(system(short(b, "train", b.scaled(SHORT_PAIRS)), **QUICK), MODEL)
    )


def derived(b: Bench, name: str, contestant: Contestant) -> Path:
    """Keep a result that depends on the trained model."""
    return b.result(
        f"{name}-{hashlib.sha256((trained(b) / WEIGHTS).read_bytes()).hexdigest()[:12]}", contestant
    )


def adapt(b: Bench) -> Race:
    nll = system(b.raw("dev", b.n), init=trained(b), epochs=1)
    ours = {"config": config(nll | table("system.nmt.loss", kind="regularized", alpha=0.1))}
    return Race(ours, {"the same continued training with NLL": config(nll)}, baseline=True)


def ids(b: Bench, text: Path) -> Path:
    return derived(
        b, f"ids-{text.name}", tandem("subword", "encode", "--ids", trained(b) / "subwords.txt", text)
    )


def ctranslate2(script: str, precision: str, b: Bench, args: Command, output: str) -> dict[str, Contestant]:
    """Return a script of bench/ on each of CTranslate2's back ends."""
    command = [python("ctranslate2", "safetensors"), "-c", LEAN, script, str(trained(b)), *args]
    command += [f"--threads={THREADS}", f"--precision={precision}"]
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]))

    def name(env: dict[str, str]) -> str:
        library = "MKL" if env["CT2_USE_MKL"] == "1" else "oneDNN"
        return f"CTranslate2 once loaded, {precision}, {library}" + ", AVX-512" * ("CT2_FORCE_CPU_ISA" in env)

    return {
        name(env): Contestant(partial(self_timed, command, env | {"PYTHONPATH": path}, "bulk"), output)
        for env in BACK_ENDS
    }


def nearest(precision: str) -> tuple[str, str]:
    """Return the precision in which Tandem meets a peer's on this processor, and what a row says of it."""
    if precision == "int8" and "avx2" not in FEATURES:
        return "fp32", "fp32, for lack of int8 on this processor"
    return precision, precision


def translate(theirs: str, b: Bench) -> Race:
    model, sides, (precision, label) = trained(b), held_out(b), nearest(theirs)
    rivals = ctranslate2("translate_ctranslate2", theirs, b, [ids(b, sides[0]), "ids", "--single=0"], "ids")
    ours = {f"command, {label}": b.command(model, *CPU, "--precision", precision, stdin=sides[0])}
    if precision == theirs:
        # A config takes a model folder as an ensemble, which leaves out a model of weight 0.
        test = table("system.nmt", engine="ensemble", models=[model, model], weights=[1, 0], device="cpu")
        test |= {
            "data.test.files": sides,
            "system.nmt.test": ["test"],
            "system.nmt.decode.precision": precision,
        }
        ours[f"config, {label}, with scores and report"] = config(test, "systems/nmt/test.txt")
        ours[f"Go API, {label}"] = b.library("nmt-translate", model, sides[0], precision)

    def check(text: Path, pieces: Path) -> str:
        tandem("subword", "decode", "--ids", model / "subwords.txt", pieces).start(pieces.parent)
        # On fewer pairs the model ends no sentence, and each decoder cuts them off elsewhere.
        return similar_text(LEAST_CHRF if b.nmt_model or b.scale >= 1 else 0)(text, pieces.with_name(STDOUT))

    return Race(ours, rivals, check)


def score(theirs: str, b: Bench) -> Race:
    sides, (precision, label) = held_out(b), nearest(theirs)
    return Race(
        {f"command, {label}": b.command(trained(b), *sides, *CPU, "--precision", precision)},
        ctranslate2("score_ctranslate2", theirs, b, [*(ids(b, side) for side in sides), STDOUT], STDOUT),
        close("log-probability", lambda path: log_probability(path.read_text()), 0.01),
    )


def hybrid(engine: str, parent: str, b: Bench) -> Race:
    phrases, network, source = smt.trained(b) / smt.MODEL, trained(b), held_out(b)[0]
    keys = table("system.hybrid", engine=engine, model=network, test=[], **{parent: phrases})
    model = derived(b, engine, config(keys, "systems/hybrid/model"))

    def parents(_: Path) -> Run:
        first, second = (run([tool("tandem"), "translate", *a], source) for a in ([phrases], [network, *CPU]))
        peak = first.peak_mib + second.peak_mib
        return Run(allowance(first.wall, second.wall), allowance(first.cpu, second.cpu), peak)

    rivals = {"its phrase-based search and 1.5 neural searches": Contestant(parents)}
    return Race({"command": b.command(model, *CPU, stdin=source)}, rivals, baseline=True)


CASES = [
    Case("nmt train tiny", "run", partial(train, "tiny"), 150, "pairs"),
    Case("nmt train rnn-tiny", "run", partial(train, "rnn-tiny"), 150, "pairs"),
    Case("nmt adapt regularized", "run", adapt, 100, "pairs"),
    *(Case(f"nmt translate {p}", "translate", partial(translate, p), 50, "lines") for p in ("fp32", "int8")),
    *(Case(f"nmt score {p}", "model score", partial(score, p), 100, "pairs") for p in ("fp32", "int8")),
    Case("hybrid lattice", "translate", partial(hybrid, "lattice", "lattice"), 30, "lines"),
    Case("hybrid rescore", "translate", partial(hybrid, "rescore", "nbest"), 10, "lines"),
]
