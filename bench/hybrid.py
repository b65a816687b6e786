"""Time lattice search against its allowance: the phrase-based decode plus 1.5 neural beam searches.

The parents are those inside the hybrid's folder. Times include loading the models.
"""

import argparse
import os
import tempfile
from pathlib import Path

from harness import Run, fastest, print_table, run, tool, unpack


def allowance(phrase_based: float, neural: float) -> float:
    """Return the seconds that a hybrid may take, given those of its parents."""
    return phrase_based + 1.5 * neural


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help='a model of the engine "lattice"')
    parser.add_argument("source", type=Path, help="gzipped text")
    parser.add_argument("reference", type=Path)
    parser.add_argument("--rescore", type=Path, help='a model of the engine "rescore" with the same parents')
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    tandem = tool("tandem")
    systems: dict[str, list[str | Path]] = {
        "phrase-based": [args.model / "smt"],
        "neural": [args.model / "nmt"],
        "neural, without the copy guard": [args.model / "nmt", "--copy-guard=false"],
        "lattice search": [args.model],
        "lattice search, neural score alone": [args.model, "--score", "nmt"],
    }
    if args.rescore:
        systems["rescoring"] = [args.rescore]
    runs: dict[str, list[Run]] = {name: [] for name in systems}

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        source = unpack(args.source, work / "source")
        for _ in range(args.repeats):
            for name, arguments in systems.items():
                command = [tandem, "translate", *arguments, "--threads", str(args.threads)]
                if name != "phrase-based":
                    command.append("--device=cpu")
                runs[name].append(run(command, stdin=source, stdout=work / name))
        best = {name: fastest(repeats) for name, repeats in runs.items()}
        allowed = allowance(best["phrase-based"].wall, best["neural"].wall)
        rows = []
        for name, r in best.items():
            run([tandem, "score", args.reference, "-i", work / name, "-b", "-w", "2"], stdout=work / "bleu")
            bleu = (work / "bleu").read_text().strip()
            rows.append([name, f"{r.wall:.2f}", f"{r.wall / allowed:.2f}", f"{r.peak_mib:.0f}", bleu])
    print_table(["decoder", "seconds", "of the allowance", "MiB", "BLEU"], rows)


if __name__ == "__main__":
    main()
