"""The neural engine on the CPU, beside PyTorch and CTranslate2; and the hybrids, beside their parents.

The peers are timed without their start, their loading and their subwords. Tandem is timed with all of them.
"""

import json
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
from cases.models import log_probability
from nmt import TUNED_MALLOC, pytorch_command

MODEL = "systems/nmt/model"
CPU = ["--device", "cpu"]

# The model that translates has to learn in two minutes to end its sentences, so all its text is short.
SHORT_WORDS, SHORT_PAIRS = 16, 10_000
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
    precision = "bf16" if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else "fp32"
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


def settings(b: Bench) -> dict[str, object]:
    return system(short(b, "train", b.scaled(SHORT_PAIRS)), **QUICK)


def trained(b: Bench) -> Path:
    return b.result("nmt", config(settings(b)))


def adapt(b: Bench) -> Race:
    nll = system(b.raw("dev", b.n), init=trained(b) / MODEL, epochs=1)
    ours = {"config": config(nll | table("system.nmt.loss", kind="regularized", alpha=0.1))}
    return Race(ours, {"the same continued training with NLL": config(nll)}, baseline=True)


def ids(b: Bench, text: Path) -> Path:
    encoder = tandem("subword", "encode", "--ids", trained(b) / MODEL / "subwords.txt", text)
    return b.result(f"ids-{text.name}", encoder)


def ctranslate2(script: str, b: Bench, env: dict[str, str], args: Command, folder: Path) -> Run:
    command = [python(), "-c", LEAN, script, str(trained(b) / MODEL), *args, f"--threads={THREADS}"]
    return self_timed(command, env | {"PYTHONPATH": str(Path(__file__).parents[1])}, "bulk", folder)


def back_end(env: dict[str, str]) -> str:
    library = "MKL" if env["CT2_USE_MKL"] == "1" else "oneDNN"
    return f"CTranslate2 once loaded, int8, {library}" + ", AVX-512" * ("CT2_FORCE_CPU_ISA" in env)


def translate(b: Bench) -> Race:
    python("ctranslate2", "safetensors")
    out, sides = trained(b), short(b, "test", b.n)

    def rival(env: dict[str, str], folder: Path) -> Run:
        cost = ctranslate2("translate_ctranslate2", b, env, [ids(b, sides[0]), "ids", "--single=0"], folder)
        tandem("subword", "decode", "--ids", out / MODEL / "subwords.txt", "ids").start(folder)
        return cost

    test = settings(b) | {"data.test.files": sides, "system.nmt.test": ["test"]}
    test |= {"system.nmt.decode.precision": "int8"}
    ours = {
        "command, fp32 (default)": b.command(out / MODEL, *CPU, stdin=sides[0]),
        "command, int8": b.command(out / MODEL, *CPU, "--precision", "int8", stdin=sides[0]),
        "config, int8, with scores and report": config(test, "systems/nmt/test.txt", after=out),
        "Go API, int8": b.library("nmt-translate", out / MODEL, sides[0]),
    }
    rivals = {back_end(env): Contestant(partial(rival, env)) for env in BACK_ENDS}
    # On fewer pairs the model ends no sentence, and each decoder cuts them off elsewhere.
    return Race(ours, rivals, similar_text(LEAST_CHRF if b.scale >= 1 else 0))


def score(b: Bench) -> Race:
    python("ctranslate2", "safetensors")
    model, sides = trained(b) / MODEL, short(b, "test", b.n)
    args: Command = [*(ids(b, side) for side in sides), STDOUT]
    ours = {
        "command, fp32 (default)": b.command(model, *sides, *CPU),
        "command, int8": b.command(model, *sides, *CPU, "--precision", "int8"),
    }
    rival = partial(ctranslate2, "score_ctranslate2", b)
    rivals = {back_end(env): Contestant(partial(rival, env, args)) for env in BACK_ENDS}
    return Race(ours, rivals, close("log-probability", lambda path: log_probability(path.read_text()), 0.01))


def hybrid(engine: str, parent: str, b: Bench) -> Race:
    phrases, network, source = smt.trained(b) / smt.MODEL, trained(b) / MODEL, short(b, "test", b.n)[0]
    keys = table("system.hybrid", engine=engine, model=network, test=[], **{parent: phrases})
    model = b.result(engine, config(keys, "systems/hybrid/model"))

    def parents(_: Path) -> Run:
        first, second = (run([tool("tandem"), "translate", *a], source) for a in ([phrases], [network, *CPU]))
        peak = first.peak_mib + second.peak_mib
        return Run(allowance(first.wall, second.wall), allowance(first.cpu, second.cpu), peak)

    rivals = {"its phrase-based search and 1.5 neural searches": Contestant(parents)}
    return Race({"command": b.command(model, *CPU, stdin=source)}, rivals, baseline=True)


CASES = [
    Case("nmt train tiny", "run", partial(train, "tiny"), 400, "pairs"),
    Case("nmt train rnn-tiny", "run", partial(train, "rnn-tiny"), 400, "pairs"),
    Case("nmt adapt regularized", "run", adapt, 150, "pairs"),
    Case("nmt translate", "translate", translate, 200, "short lines"),
    Case("nmt score", "model score", score, 400, "short pairs"),
    Case("hybrid lattice", "translate", partial(hybrid, "lattice", "lattice"), 50, "short lines"),
    Case("hybrid rescore", "translate", partial(hybrid, "rescore", "nbest"), 20, "short lines"),
]
