"""Time the phrase-based engine beside Moses.

Usage: python3 bench/smt.py DATA WORK {decode,tables,pipeline} [--no-osm] [--pairs N]

  decode    one model, trained by Tandem and exported, in `tandem translate` and in moses2
  tables    phrase and reordering tables from the same aligned text, against train-model.perl
  pipeline  raw Multi30k to a tuned system with the same features

DATA holds multi30k/ and general/. WORK keeps what is not timed for later calls, and its path must be
free of spaces. On PATH: tandem, moses2, CreateProbingPT, lmplz, build_binary, fast_align, atools, and
train-model.perl as a link into a Moses folder whose bin/ has the training and tuning programs.
"""

import argparse
import gzip
import shutil
import statistics
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import smt_moses as moses
from harness import Command, Run, fastest, print_table, run, tool, total

DEV = {"multi30k": "val", "general": "dev"}
HIERARCHICAL = 'table.reordering = "hier-mslr"'  # as Moses is trained
COPY_PENALTY = -100  # for each unknown word, in both decoders


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    threads: int
    repeats: int
    osm: bool
    pairs: int | None

    def text(self, corpus: str, part: str, language: str) -> Path:
        """Unpack a file. With --pairs it is cut to so many lines, or to a twentieth if it is not for training."""
        path = self.work / corpus / f"{part}.{language}"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            limit = self.pairs and (self.pairs if part == "train" else self.pairs // 20)
            with gzip.open(self.data / corpus / f"{part}.{language}.gz") as lines:
                path.write_bytes(b"".join(islice(lines, limit)))
        return path

    def train(self, corpus: str, out: Path, *settings: str, tuned: bool = True) -> Run:
        """Run Tandem from raw text to the model folder out/systems/smt/model."""
        lines = ['source = "de"', 'target = "en"']
        for name, part in (("train", "train"), ("dev", DEV[corpus])):
            files = [str(self.text(corpus, part, language)) for language in ("de", "en")]
            lines += [f"[data.{name}]", f"files = {files}"]
        lines += ["[system.smt]", 'engine = "smt"', 'train = "train"', "test = []", *settings]
        lines += ['dev = "dev"'] * tuned + ["osm.order = 0"] * (not self.osm)
        config = self.work / corpus / "config.toml"
        config.write_text("\n".join(lines) + "\n")
        return run([tool("tandem"), "run", config, "--out", out, "--threads", str(self.threads)])

    def best_of(self, command: Command, source: Path, to: Path | None = None) -> Run:
        return fastest(run(command, source, to) for _ in range(self.repeats))


def compare(ours: Run, theirs: Run) -> list[str]:
    return [
        f"{ours.wall:.2f} / {theirs.wall:.2f}",
        f"{theirs.wall / ours.wall:.1f}x",
        f"{ours.cpu:.2f} / {theirs.cpu:.2f}",
        f"{ours.peak_mib:.0f} / {theirs.peak_mib:.0f}",
    ]


COMPARISON = ["wall s", "speed-up", "CPU s", "peak MiB"]


def totals(output: Path, separator: str, column: int) -> list[float]:
    return [float(line.split(separator.encode())[column]) for line in output.read_bytes().splitlines()]


def decode(bench: Bench, corpora: Iterable[str], pop_limits: Iterable[int]) -> None:
    """Translate each test set from the same tokens. The cost of loading is that of translating one word.

    The decoders make different search errors at one pop limit, so Tandem is also timed at a wider one.
    """
    rows = []
    for corpus in corpora:
        work = bench.work / corpus / ("osm" if bench.osm else "no-osm")
        model, ini = work / "run/systems/smt/model", work / "compiled/moses.ini"
        if not ini.exists():
            bench.train(corpus, work / "run")
            shutil.rmtree(work / "exported", ignore_errors=True)
            run([tool("tandem"), "model", "export", model, "--out", work / "exported"])
            moses.compile_model(work / "exported/moses.ini", ini.parent)
            shutil.rmtree(work / "exported")
        source, word = work / "test.de", work / "word.de"
        run([tool("tandem"), "model", "tokenize", model], bench.text(corpus, "test", "de"), source)
        word.write_text("Haus\n")
        words, output = len(source.read_bytes().split()), work / "output"
        tandem: Command = [tool("tandem"), "translate", model, "--threads", str(bench.threads)]
        for limit in pop_limits:
            flags = moses.search_flags(limit, bench.threads)
            moses2: Command = [tool("moses2"), "-f", ini, "-output-hypo-score", *flags]
            their_load, theirs = bench.best_of(moses2, word), bench.best_of(moses2, source, output)
            their_totals, their_rate = totals(output, " ", 0), words / (theirs.wall - their_load.wall)
            for beam in (limit, limit * 3 // 2):
                command = [*tandem, *f"--tokenized --walls none --nbest 1 --beam {beam}".split()]
                load, ours = bench.best_of(command, word), bench.best_of(command, source, output)
                rate = words / (ours.wall - load.wall)
                scores = zip(totals(output, "|||", 3), their_totals, strict=True)
                # Moses2 gives a copied word no link, and so other operations than Moses and Tandem do.
                gains = [a - b for a, b in scores if not bench.osm or max(a, b) > COPY_PENALTY]
                rows.append(
                    [
                        f"{corpus}, pop limit {beam} / {limit}",
                        *compare(ours, theirs),
                        f"{rate:.0f} / {their_rate:.0f}",
                        f"{rate / their_rate:.1f}x",
                        f"{statistics.mean(gains):+.5f}",
                        f"{sum(gain > 0.002 for gain in gains)} / {sum(gain < -0.002 for gain in gains)}",
                        str(len(gains)),
                    ]
                )
    loaded = ["words/s once loaded", "speed-up", "mean model score, ours less theirs", "lines won", "of"]
    print_table(["Tandem / moses2", *COMPARISON, *loaded], rows)


def tables(bench: Bench) -> None:
    """Tandem's time is that of a whole run in which the table, and so the model folder, are all that is new."""
    primed = bench.work / "general/aligned"
    bench.train("general", primed, "table.max_length = 1", tuned=False)
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        work = Path(scratch)
        ours = bench.train(
            "general", shutil.copytree(primed, work / "run", symlinks=True), HIERARCHICAL, tuned=False
        )
        (work / "model").mkdir()
        names = {
            "source.txt": "corpus.de",
            "target.txt": "corpus.en",
            "links.txt": "model/aligned.grow-diag-final-and",
        }
        for name, to in names.items():
            (work / to).write_text(next(primed.rglob(name)).read_text().translate(moses.ESCAPES))
        theirs = moses.build_tables(work, "de", bench.threads)
        pairs = sum(1 for _ in moses.read_rows(str(work / "model/phrase-table.gz")))
    print_table(["Tandem / Moses", *COMPARISON], [[f"{pairs:,} phrase pairs", *compare(ours, theirs)]])


def pipeline(bench: Bench) -> None:
    """Both decode the dev set 7 times at pop limit 100. Moses2 has no sparse features, so neither has Tandem."""
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        work = Path(scratch)
        for language in ("de", "en"):
            shutil.copy(bench.text("multi30k", "train", language), work / f"raw.train.{language}")
            shutil.copy(bench.text("multi30k", "val", language), work / f"raw.dev.{language}")
        ours = bench.train(
            "multi30k", work / "run", HIERARCHICAL, "tune.sparse = []", "prepare.split_compounds = false"
        )
        stages, ini = moses.train(work, "de", bench.osm, bench.threads)
        run([tool("tandem"), "translate", work / "run/systems/smt/model"], work / "raw.dev.de", work / "ours")
        moses.translate_dev(work, "de", ini, bench.threads)
        scores = []
        for output in (work / "ours", work / "dev.out"):
            run([tool("tandem"), "score", work / "raw.dev.en", "-i", output, "-b"], stdout=work / "bleu")
            scores.append((work / "bleu").read_text().strip())
    row = ["raw text to tuned system", *compare(ours, total(list(stages.values()))), " / ".join(scores)]
    print_table(["Tandem / Moses", *COMPARISON, "dev BLEU"], [row])
    print()
    print_table(
        ["Moses", "wall s", "CPU s"], [[name, f"{r.wall:.1f}", f"{r.cpu:.1f}"] for name, r in stages.items()]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the phrase-based engine beside Moses.")
    parser.add_argument("data", type=Path, help="the folder that holds multi30k/ and general/")
    parser.add_argument("work", type=Path, help="a folder to keep models in")
    parser.add_argument("part", choices=["decode", "tables", "pipeline"])
    parser.add_argument("--no-osm", action="store_true", help="leave out the operation sequence model")
    parser.add_argument("--pairs", type=int, help="train on so many pairs only, for a quick check")
    parser.add_argument("--corpus", nargs="+", choices=list(DEV), default=list(DEV), help="of decode")
    parser.add_argument("--pop-limit", nargs="+", type=int, default=[400], help="of decode")
    parser.add_argument("--repeats", type=int, default=1, help="of decode")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    work = args.work.resolve() / str(args.pairs or "all")
    work.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.data, work, args.threads, args.repeats, not args.no_osm, args.pairs)
    if args.part == "decode":
        decode(bench, args.corpus, args.pop_limit)
    else:
        {"tables": tables, "pipeline": pipeline}[args.part](bench)


if __name__ == "__main__":
    main()
