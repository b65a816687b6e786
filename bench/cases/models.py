"""Commands on the files of neural models. These have `tiny`'s width, and have seen a single batch."""

from pathlib import Path

from harness import python, tool
from suite.bench import Bench, Case, config, table, tandem
from suite.checks import close, printed
from suite.race import Contestant, Race, checksum, disk_usage, process

PAIRS = 10
WEIGHTS = "weights.safetensors"

AVERAGE = """
import sys
from safetensors.numpy import load_file, save_file
a, b = map(load_file, sys.argv[2:])
save_file({name: (a[name] + b[name]) / 2 for name in a}, sys.argv[1])
"""


def model(b: Bench, seed: int = 1) -> Path:
    settings = {"seed": seed, "data.train.files": b.raw("train", PAIRS)}
    settings |= table("system.nmt", engine="nmt", train="train", test=[], device="cpu", epochs=1)
    settings |= table("system.nmt", norm="post", encoder_layers=b.n, decoder_layers=b.n)
    return b.result(f"layers-{b.n}-seed-{seed}", config(settings, "systems/nmt/model"))


def log_probability(scores: str) -> float:
    """Add up the output of `tandem model score`."""
    return sum(float(line.split()[0]) for line in scores.splitlines())


def likelihood(b: Bench, folder: Path) -> float:
    return log_probability(printed("model", "score", folder, *b.raw("train", PAIRS), "--device", "cpu"))


def info(b: Bench) -> Race:
    return Race({"command": b.command(model(b))}, disk_usage(model(b)), baseline=True)


def exporter(b: Bench) -> Contestant:
    return tandem("model", "export", model(b), "--out", "marian", output="marian")


def exported(b: Bench) -> Path:
    return b.result(f"marian-{b.n}", exporter(b))


def export(b: Bench) -> Race:
    return Race({"command": exporter(b)}, checksum("its output", exported(b)), baseline=True)


def import_model(b: Bench) -> Race:
    python("torch", "transformers")
    rival = process(tool("ct2-transformers-converter"), "--model", exported(b), "--output_dir", "model")
    same = close("log-probability, against the original's,", lambda folder: likelihood(b, folder), 1e-3)
    ours = {"command": b.command(exported(b), "--out", "model", output="model")}
    rivals = {"ct2-transformers-converter, with its loading of PyTorch": rival}
    return Race(ours, rivals, lambda imported, _: same(imported, model(b)), baseline=True)


def interpolate(b: Bench) -> Race:
    models = [model(b, seed) for seed in (1, 2)]
    settings = table("system.mixed", engine="ensemble", models=models, combine="interpolate", test=[])
    ours = {
        "command": b.command(*models, "--combine", "interpolate", "--out", "mixed", output="mixed"),
        "config": config(settings, "systems/mixed/model"),
    }
    rival = process(python("safetensors"), "-c", AVERAGE, WEIGHTS, *(m / WEIGHTS for m in models), output="")

    def check(mixed: Path, theirs: Path) -> str:
        for file in mixed.iterdir():  # which make the script's weights a model
            if not (theirs / file.name).exists():
                (theirs / file.name).write_bytes(file.read_bytes())
        return close("log-probability", lambda folder: likelihood(b, folder), 1e-4)(mixed, theirs)

    return Race(ours, {"a script with NumPy": rival}, check, baseline=True)


CASES = [
    Case("model info", "model info", info, 2, "layers a side"),
    Case("model export marian", "model export", export, 2, "layers a side"),
    Case("model import marian", "model import", import_model, 2, "layers a side"),
    Case("model ensemble", "model ensemble", interpolate, 2, "layers a side"),
]
