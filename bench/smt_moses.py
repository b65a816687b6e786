"""Run Moses as its manual advises for speed: moses2, a probing table, binary n-gram models."""

import gzip
import re
import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from harness import Run, run, tool, total

MAX_PHRASE = 5
REORDERING = "hier-mslr-bidirectional-fe"  # Moses cannot extract the word-based model in the same pass
ESCAPES = str.maketrans(
    {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;"}
    | {"'": "&apos;", '"': "&quot;", "[": "&#91;", "]": "&#93;"}
)

UNTUNED = """\
[input-factors]
0
[mapping]
0 T 0
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TranslationModel0 num-features=4 path={model}/phrase-table.gz {factors} table-limit=20
LexicalReordering name=LexicalReordering0 num-features=8 type={0}-allff path={model}/reordering-table.{0}.gz {factors}
Distortion
KENLM name=LM0 factor=0 path={work}/lm.bin
{osm_feature}
[weight]
UnknownWordPenalty0= 1
WordPenalty0= -1
PhrasePenalty0= 0.2
TranslationModel0= 0.2 0.2 0.2 0.2
LexicalReordering0= 0.3 0.3 0.3 0.3 0.3 0.3 0.3 0.3
Distortion0= 0.3
LM0= 0.5
{osm_weights}
"""


@cache
def root() -> Path:
    """Return the folder of Moses, which holds scripts/ and bin/."""
    return Path(tool("train-model.perl")).resolve().parents[2]


def shell(work: Path, *commands: str) -> Run:
    """Run commands side by side in a folder, with $MOSES set."""
    script = [f"cd {shlex.quote(str(work))}"]
    script += [f"( {command} ) & jobs[{i}]=$!" for i, command in enumerate(commands)]
    script += [f"wait ${{jobs[{i}]}}" for i in range(len(commands))]
    return run(["bash", "-eo", "pipefail", "-c", "\n".join(script)], env={"MOSES": str(root())})


def search_flags(pop_limit: int, threads: int) -> list[str]:
    """Return the decoder's flags for cube pruning."""
    flags = f"-search-algorithm 1 -cube-pruning-pop-limit {pop_limit} -stack {pop_limit}"
    return [*flags.split(), "-threads", str(threads)]


def read_rows(path: str) -> Iterator[list[str]]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8", newline="\n") as lines:
        for line in lines:
            yield [column.strip(" \n") for column in line.split("|||")]


def phrases_of(text: Path) -> set[str]:
    """Return every run of tokens in a text that may be a source phrase."""
    lines = [line.split(" ") for line in text.read_text(encoding="utf-8").split("\n")]
    lengths = range(1, MAX_PHRASE + 1)
    return {" ".join(words[i : i + n]) for words in lines for i in range(len(words)) for n in lengths}


def compile_model(ini: Path, to: Path, only_for: Path | None = None) -> tuple[Path, Run]:
    """Turn a model of text files into its fastest form. Return its config, and the cost of Moses's tools.

    The reordering scores join the phrase table, so that one look-up finds both.
    """
    to.mkdir(parents=True, exist_ok=True)
    lines, runs = ini.read_text().splitlines(), []
    tables: list[str] = []
    scores: list[int] = []
    for i, line in enumerate(lines):
        kind, options = line.split(" ")[0], dict(re.findall(r"(\S+)=(\S+)", line))
        path = options.get("path", "")
        if kind in ("PhraseDictionaryMemory", "LexicalReordering"):
            if tables:
                lines[i] = line.replace(f"path={path}", f"property-index={sum(scores[1:])}")
            else:
                lines[i] = line.replace(kind, "ProbingPT").replace(path, str(to / "table"))
            tables.append(path)
            scores.append(int(options["num-features"]))
        elif path.endswith(".arpa"):
            binary = to / Path(path).with_suffix(".bin").name
            runs.append(run([tool("build_binary"), path, binary]))
            lines[i] = line.replace(path, str(binary))

    wanted, joined = phrases_of(only_for) if only_for else None, to / "joined"
    with joined.open("w", encoding="utf-8") as out:
        for pair, *reorderings in zip(*map(read_rows, tables), strict=True):
            if any(row[:2] != pair[:2] for row in reorderings):
                raise SystemExit(f"the tables of {ini} are not in one order")
            if wanted is None or pair[0] in wanted:
                orientations = " ".join(row[2] for row in reorderings)
                out.write(" ||| ".join(pair[:5]) + " ||| ||| {{LexRO " + orientations + "}}\n")
    sizes = ["--num-scores", str(scores[0]), "--num-lex-scores", str(sum(scores[1:]))]
    files: list[str | Path] = ["--input-pt", joined, "--output-dir", to / "table"]
    runs.append(run([tool("CreateProbingPT"), *sizes, "--log-prob", *files]))
    joined.unlink()
    (to / "moses.ini").write_text("\n".join(lines) + "\n")
    return to / "moses.ini", total(runs)


def build_tables(work: Path, source: str, threads: int) -> Run:
    """Run steps 4 to 7 of training on corpus.SOURCE, corpus.en and model/aligned.grow-diag-final-and."""
    return shell(
        work,
        f"$MOSES/scripts/training/train-model.perl -root-dir . -corpus corpus -f {source} -e en"
        f" -first-step 4 -last-step 7 -alignment grow-diag-final-and -max-phrase-length {MAX_PHRASE}"
        f" -reordering {REORDERING} -score-options --GoodTuring"
        f" -cores {threads} -parallel -sort-parallel {threads} -sort-buffer-size 1G",
    )


def train(work: Path, source: str, osm: bool, threads: int) -> tuple[dict[str, Run], Path]:
    """Make a tuned system of raw.train.* and raw.dev.*. Return each stage's cost, and the dev set's config."""
    (work / "model").mkdir()
    links = "model/aligned.grow-diag-final-and"
    prepare = """
        for set in train dev; do $MOSES/scripts/tokenizer/tokenizer.perl -q -l {0} < raw.$set.{0} > tok.$set.{0}; done
        $MOSES/scripts/recaser/train-truecaser.perl --corpus tok.train.{0} --model case.{0}
        for set in train dev; do $MOSES/scripts/recaser/truecase.perl --model case.{0} < tok.$set.{0} > $set.{0}; done
    """
    clean = f"""
        $MOSES/scripts/training/clean-corpus-n.perl train {source} en corpus 1 100
        paste corpus.{source} corpus.en | sed 's/\\t/ ||| /' > pairs
    """
    align = f"OMP_NUM_THREADS={max(1, threads // 2)} fast_align -i pairs -d -o -v"
    join = f"atools -i forward -j reverse -c grow-diag-final-and > {links}"
    estimate = "lmplz -S 200M --discount_fallback"
    costs = {
        "prepare": total([shell(work, *map(prepare.format, (source, "en"))), shell(work, clean)]),
        "align": total([shell(work, f"{align} > forward", f"{align} -r > reverse"), shell(work, join)]),
        "tables": build_tables(work, source, threads),
    }
    models = [f"{estimate} -o 5 < corpus.en > lm.arpa; build_binary lm.arpa lm.bin"]
    factors, osm_feature, osm_weights = "input-factor=0 output-factor=0", "", ""
    if osm:
        models.append(
            "$MOSES/scripts/OSM/OSM-Train.perl --moses-src-dir $MOSES --out-dir $PWD/osm"
            f" --corpus-f $PWD/corpus.{source} --corpus-e $PWD/corpus.en --alignment {links} --lmplz '{estimate}'"
        )
        osm_feature = f"OpSequenceModel name=OpSequenceModel0 num-features=5 path={work}/osm/operationLM.bin"
        osm_weights = "OpSequenceModel0= 0.08 -0.02 0.02 -0.001 0.03"
    costs["n-gram models"] = shell(work, *models)

    names = {"work": work, "model": work / "model", "factors": factors}
    untuned = work / "untuned.ini"
    untuned.write_text(UNTUNED.format(REORDERING, **names, osm_feature=osm_feature, osm_weights=osm_weights))
    _, compiling = compile_model(untuned, work / "compiled", only_for=work / f"dev.{source}")
    tuning = shell(
        work,
        f"$MOSES/scripts/training/mert-moses.pl dev.{source} dev.en {tool('moses2')} $PWD/compiled/moses.ini"
        " --working-dir $PWD/tuning --no-filter-phrase-table --batch-mira --batch-mira-args '-J 30'"
        f" --return-best-dev --maximum-iterations 7 --decoder-flags '{' '.join(search_flags(100, threads))}'",
    )
    return costs | {"tune": total([compiling, tuning])}, work / "tuning/moses.ini"


def translate_dev(work: Path, source: str, ini: Path, threads: int) -> Run:
    """Write the raw translation of the set that `train` tuned on to dev.out."""
    return shell(
        work,
        f"moses2 -f {ini} {' '.join(search_flags(400, threads))} < dev.{source}"
        " | $MOSES/scripts/recaser/detruecase.perl | $MOSES/scripts/tokenizer/detokenizer.perl -q -l en > dev.out",
    )
