"""Time every command and feature beside its peer, on a small input and on one ten times as large.

    python bench/everything.py DATA WORK                   all rows
    python bench/everything.py DATA WORK lm 'smt train'    the cases whose name or command starts so
    python bench/everything.py DATA WORK --scale 0.02 --sizes small    a quick check of the set-up

DATA holds swahili/. WORK keeps the inputs, the models that are not timed, and results.jsonl, so that the
same command goes on where it stopped; its path must be free of spaces. To use fewer cores, run it under taskset.

The rows that need a trained neural model train a weak one on short sentences, and translate such sentences.
With --nmt-model they take a Swahili-English Transformer of the preset tiny or base, and the test set.

On PATH: tandem, GNU time, go, eflomal-align, fastBPE, and the peers that smt.py and lm.py name. This Python
needs the packages of .ci/requirements.txt, and opus-fast-mosestokenizer. A missing peer skips its rows.
The exit status is 1 if a command has no case, a contestant fails, or results that should agree do not.
"""

import argparse
import hashlib
import os
import sys
import time
from pathlib import Path

from cases import CASES
from harness import THREADS, tool
from suite import commands, table
from suite.bench import FACTORS, Bench, Case
from suite.measure import measure
from suite.results import Results


def select(names: list[str]) -> list[Case]:
    """Return the cases whose name or command starts with one of the names, or all without any."""

    def matches(case: Case, name: str) -> bool:
        return any(f"{text} ".startswith(f"{name} ") for text in (case.name, case.command))

    if unknown := [name for name in names if not any(matches(case, name) for case in CASES)]:
        sys.exit(f"no case is named {', '.join(unknown)}; there are: {', '.join(c.name for c in CASES)}")
    return [case for case in CASES if not names or any(matches(case, name) for name in names)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--sizes", nargs="*", choices=FACTORS, default=list(FACTORS), help="none only prints")
    parser.add_argument("--scale", type=float, default=1, help="a factor for the size of every input")
    parser.add_argument("--repeats", type=int, default=3, help="most runs of a contestant that is quick")
    parser.add_argument("--again", action="store_true", help="measure also what has a result")
    parser.add_argument("--nmt-model", type=Path, metavar="FOLDER", help="after a change of it, add --again")
    args = parser.parse_intermixed_args()
    model = args.nmt_model and args.nmt_model.resolve()
    if model and not (model / "nmt.json").is_file():
        parser.error(f"--nmt-model: {model} is not the folder of a neural model, which holds nmt.json")
    if uncovered := sorted(set(commands.tree()) - {case.command for case in CASES}):
        sys.exit(f"these commands have no case in bench/cases: {', '.join(uncovered)}")

    for name in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE"):  # which would slow the peers down
        os.environ.pop(name, None)
    cases, work = select(args.names), args.work.resolve()
    program = hashlib.sha256(Path(tool("tandem")).read_bytes()).hexdigest()[:12]
    inputs = work / f"inputs-{program}-{args.scale:g}"  # another build would not reuse the stored steps
    inputs.mkdir(parents=True, exist_ok=True)
    results = Results(work / "results.jsonl", args.scale, THREADS, program)
    for case in cases:
        for size in case.sizes():
            if size in args.sizes and (args.again or not results.done(case.name, size)):
                bench = Bench(args.data.resolve() / "swahili", inputs, args.scale, case, size, model)
                print(f"{case.name}, {size}:", end=" ", file=sys.stderr, flush=True)
                start = time.perf_counter()
                result = measure(bench, args.repeats)
                results.add(case.name, size, result)
                print(f"{result.summary()} ({time.perf_counter() - start:.0f} s)", file=sys.stderr)
    sys.exit(0 if table.show(cases, results) else 1)


if __name__ == "__main__":
    main()
