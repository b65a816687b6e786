"""Time filters that do nothing, to show what a plugin costs.

Usage: python3 bench/plugin_filter.py DATA

DATA holds multi30k/. Needs tandem and go on PATH, and the requirements of the Python kit.
The time is that of the whole command: starting the plugin, reading, judging, selecting and writing.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import fastest, print_table, run, tool, unpack

GO = """package main

import (
	"context"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

type empty struct{}

func (empty) Judge(_ context.Context, pairs []sdk.Pair) ([]sdk.Verdict, error) {
	verdicts := make([]sdk.Verdict, len(pairs))
	for i := range verdicts {
		verdicts[i].Score = 1
	}
	return verdicts, nil
}

func main() { sdk.Serve(sdk.NewFilter("empty", "keeps every pair", empty{})) }
"""

PYTHON = """import tandem_plugin as tp


class Empty(tp.Filter):
    def judge(self, pairs):
        return [1.0] * len(pairs)


tp.serve(Empty)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Time empty filter plugins.")
    parser.add_argument("data", type=Path, help="the folder that holds multi30k/")
    parser.add_argument("--pairs", type=int, default=2_000_000, help="the corpus is repeated to this size")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    tandem = tool("tandem")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        sides = [
            unpack(args.data / f"multi30k/train.{lang}.gz", work / f"in.{lang}") for lang in ("de", "en")
        ]
        for side in sides:
            lines = side.read_bytes().split(b"\n")[:-1]
            with side.open("wb") as file:
                file.writelines(lines[i % len(lines)] + b"\n" for i in range(args.pairs))
        for language, name, source in [("go", "main.go", GO), ("python", "plugin.py", PYTHON)]:
            run([tandem, "plugin", "new", "filter", "empty", "--lang", language, "--out", work / language])
            (work / language / name).write_text(source)
        subprocess.run([tool("go"), "build"], cwd=work / "go", check=True)
        plugins = {
            "Go": f"{work}/go/tandem-plugin-empty",
            "Python": f"{sys.executable} {work}/python/plugin.py",
        }
        rows = []
        for language, plugin in plugins.items():
            command = [tandem, "filter", "--plugin", plugin, "--source-lang", "de", "--target-lang", "en"]
            # A new prefix each time, as scores are reused.
            best = fastest(
                run([*command, *sides, "--out", work / f"{language}{i}"]) for i in range(args.repeats)
            )
            rows.append([language, f"{args.pairs / best.wall:,.0f}", f"{args.pairs / best.cpu:,.0f}"])
        print_table(["filter", "pairs a second", "pairs a CPU second"], rows)


if __name__ == "__main__":
    main()
