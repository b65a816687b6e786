"""The phrase-based engine, beside Moses."""

import shutil
from pathlib import Path

import smt_moses as moses
from harness import THREADS, Run, tool, total
from suite.bench import LANGUAGE_FLAGS, LANGUAGES, Bench, Case, config, table, tandem
from suite.checks import close, printed, same_lines, similar_text, words
from suite.race import Contestant, Race, checksum, process

SOURCE = LANGUAGES[0]
PAIRS = 15_000  # of the model that translates
MODEL = "systems/smt/model"
POP_LIMIT = 400  # Tandem's default
AS_MOSES = ["--tokenized", "--walls", "none"]
LEAST_CHRF = 85  # against moses2, which scores unknown words otherwise


def dev(b: Bench, pairs: int) -> list[Path]:
    return b.raw("dev", max(10, pairs // 100))


def settings(b: Bench, pairs: int) -> dict[str, object]:
    corpora = {"data.train.files": b.raw("train", pairs), "data.dev.files": dev(b, pairs)}
    return corpora | table("system.smt", engine="smt", train="train", dev="dev", test=[])


def trained(b: Bench, pairs: int | None = None) -> Path:
    """Return the output folder of a run that made the default system, by default the one that translates."""
    pairs = pairs or b.scaled(PAIRS)
    return b.result(f"smt-{pairs}", config(settings(b, pairs)))


def exporter(b: Bench, pairs: int) -> Contestant:
    return tandem("model", "export", trained(b, pairs) / MODEL, "--out", "moses", output="moses")


def exported(b: Bench, pairs: int) -> Path:
    return b.result(f"exported-{pairs}", exporter(b, pairs))


def compiler(b: Bench, pairs: int) -> Contestant:
    ini = exported(b, pairs) / "moses.ini"
    return Contestant(lambda folder: moses.compile_model(ini, folder)[1], "moses.ini")


def prepared(b: Bench) -> Path:
    """Return the test set's source as the model's tables spell it."""
    tokenizer = tandem("model", "tokenize", trained(b) / MODEL, stdin=b.raw("test", b.n)[0])
    return b.result(f"prepared-{b.n}", tokenizer)


def moses2(b: Bench) -> Contestant:
    decoder, ini = tool("moses2"), b.result("compiled", compiler(b, b.scaled(PAIRS)))
    return process(decoder, "-f", ini, *moses.search_flags(POP_LIMIT, THREADS), stdin=prepared(b))


def train(b: Bench) -> Race:
    """From raw text to the tuned system's translation of its dev set, with the features that moses2 has."""
    for name in ("train-model.perl", "fast_align", "atools", "lmplz", "build_binary", "moses2"):
        tool(name)
    parts = {"train": b.raw("train", b.n), "dev": dev(b, b.n)}

    def pipeline(folder: Path) -> Run:
        for part, sides in parts.items():
            for side in sides:
                shutil.copy(side, folder / f"raw.{part}{side.suffix}")
        stages, ini = moses.train(folder, SOURCE, True, THREADS)
        return total([*stages.values(), moses.translate_dev(folder, SOURCE, ini, THREADS)])

    def bleu(*outputs: Path) -> str:
        return "dev BLEU " + " / ".join(
            printed("score", parts["dev"][1], "-i", o, "-b").strip() for o in outputs
        )

    like_moses = table("system.smt", test=["dev"], **{"table.reordering": "hier-mslr", "tune.sparse": []})
    ours = {
        "config": config(settings(b, b.n) | like_moses, "systems/smt/dev.txt"),
        "Go API": b.library("smt-train", *parts["train"], *parts["dev"]),
    }
    return Race(ours, {"Moses, with fast_align, KenLM and kbmira": Contestant(pipeline, "dev.out")}, bleu)


def translate(b: Bench) -> Race:
    rival, out, source = moses2(b), trained(b), prepared(b)
    test = settings(b, b.scaled(PAIRS)) | {"data.test.files": [source, b.raw("test", b.n)[1]]}
    test |= {"system.smt.test": ["test"]} | table("system.smt.decode", tokenized=True, walls="none")
    ours = {
        "command": b.command(out / MODEL, *AS_MOSES, stdin=source),
        "config, with scores and report": config(test, "systems/smt/test.txt", after=out),
        "Go API": b.library("smt-translate", out / MODEL, source),
    }
    return Race(ours, {"moses2": rival}, similar_text(LEAST_CHRF))


def lattice(b: Bench) -> Race:
    rivals = {"moses2, which writes no lattice": moses2(b)}
    ours = b.command(trained(b) / MODEL, *AS_MOSES, "--out", "lattices", stdin=prepared(b))
    return Race({"command": ours}, rivals, similar_text(LEAST_CHRF), baseline=True)


def tokenize(b: Bench) -> Race:
    scripts, text = moses.root() / "scripts", b.raw("train", b.n)[0]
    corpus = b.tokens("train", b.scaled(PAIRS))[0]
    learner = process(
        scripts / "recaser/train-truecaser.perl", "--corpus", corpus, "--model", "m", output="m"
    )
    pipe = f'"$0"/tokenizer/tokenizer.perl -q -l {SOURCE} -threads {THREADS} | "$0"/recaser/truecase.perl --model "$1"'
    rival = process("bash", "-o", "pipefail", "-c", pipe, scripts, b.result("truecaser", learner), stdin=text)
    ours = {"command": b.command(trained(b) / MODEL, stdin=text)}
    return Race(ours, {"tokenizer.perl and truecase.perl": rival}, close("tokens", words, 0.03))


def export(b: Bench) -> Race:
    return Race({"command": exporter(b, b.n)}, checksum("its output", exported(b, b.n)), baseline=True)


def import_model(b: Bench) -> Race:
    source, original = dev(b, 0)[0], trained(b, b.n) / MODEL

    def check(imported: Path, _: Path) -> str:
        tandem("translate", imported, stdin=source).start(imported.parent)
        expected = b.result(f"dev-of-{b.n}", tandem("translate", original, stdin=source))
        return same_lines()(imported.parent / "stdout", expected) + " from it as from the original"

    ours = b.command(exported(b, b.n), *LANGUAGE_FLAGS, "--out", "model", output="model")
    return Race({"command": ours}, {"CreateProbingPT and build_binary": compiler(b, b.n)}, check)


CASES = [
    Case("smt train", "run", train, PAIRS // 10, "pairs"),
    Case("smt translate", "translate", translate, 60, "lines"),
    Case("smt lattice", "model lattice", lattice, 30, "lines"),
    Case("smt tokenize", "model tokenize", tokenize, 10_000, "lines"),
    Case("smt export", "model export", export, PAIRS // 10, "training pairs"),
    Case("smt import", "model import", import_model, PAIRS // 10, "training pairs"),
]
