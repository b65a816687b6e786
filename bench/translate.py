"""Time beam search in Tandem and in a peer on the same weights, in bulk and a line at a time.

The peer is CTranslate2 on the CPU, and transformers' generate on a GPU. Both sides are timed with the
model loaded. Tandem's time includes subwords and the pipes to `tandem translate`; the peer gets piece ids,
and the best of its settings and back ends counts. Run this with a Python that has the peer and safetensors.

    python bench/translate.py MODEL test.de.gz test.en.gz
    python bench/translate.py MODEL train.de.gz train.en.gz --lines 10000 --device cuda
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from harness import print_table, read_lines, run, tool

# CTranslate2's matrix libraries: oneDNN, and MKL with packed weights.
BACK_ENDS = [{"CT2_USE_MKL": "0"}, {"CT2_USE_MKL": "1", "CT2_USE_EXPERIMENTAL_PACKED_GEMM": "1"}]
if "avx512f" in Path("/proc/cpuinfo").read_text():  # which it does not choose by itself
    BACK_ENDS = [env | {"CT2_FORCE_CPU_ISA": "AVX512"} for env in BACK_ENDS] + BACK_ENDS[:1]
DEFAULTS = {
    "cpu": {
        "peer": "ctranslate2",
        "warm_up": 100,
        "flags": ["precision=int8", "precision=bf16", "precision=fp32"],
    },
    "cuda": {"peer": "transformers", "warm_up": 1000, "flags": ["precision=bf16", "precision=fp32"]},
}


def time_tandem(
    command: list[str], lines: list[bytes], args: argparse.Namespace, output: Path
) -> dict[str, float]:
    log = output.with_name("log")
    with (
        log.open("wb") as errors,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors) as p,
    ):

        def send(batch: list[bytes]) -> None:
            assert p.stdin
            p.stdin.write(b"".join(batch))
            p.stdin.flush()

        def receive(count: int) -> bytes:
            assert p.stdout
            text = b"".join(p.stdout.readline() for _ in range(count))
            return text if text.count(b"\n") == count else sys.exit(f"{command} failed:\n{log.read_text()}")

        def translate(batch: list[bytes]) -> bytes:
            threading.Thread(target=send, args=[batch]).start()
            return receive(len(batch))

        translate(lines[: args.warm_up])
        start = time.perf_counter()
        translations = translate(lines)
        middle = time.perf_counter()
        for line in lines[: args.single]:
            send([line])
            receive(1)
        end = time.perf_counter()
    output.write_bytes(translations)
    return {"bulk": middle - start, "single": end - middle}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path, help="a Transformer with one embedding table")
    parser.add_argument("source", type=Path, help="gzipped text")
    parser.add_argument("reference", type=Path, help="plain or gzipped")
    parser.add_argument("--device", choices=DEFAULTS, default="cpu")
    parser.add_argument("--peer", choices=["ctranslate2", "transformers"])
    parser.add_argument("--lines", type=int, help="translate only the first so many")
    parser.add_argument("--warm-up", type=int, help="lines to translate before the clock starts")
    parser.add_argument("--single", type=int, default=100, help="lines to translate one at a time")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument(
        "--flags", nargs="+", help="Tandem's settings, each as flags such as precision=int8,shortlist"
    )
    parser.set_defaults(**DEFAULTS[parser.parse_args().device])
    args = parser.parse_args()
    tandem, shared = tool("tandem"), [f"--threads={args.threads}", f"--device={args.device}"]
    peer_name, envs = "CTranslate2 int8", BACK_ENDS
    if args.peer == "transformers":
        peer_name, envs = "transformers", [{}]
    lines = read_lines(args.source)[: args.lines]
    times: dict[str, list[dict[str, float]]] = {}

    with tempfile.TemporaryDirectory() as folder:
        work, subwords = Path(folder), args.model / "subwords.txt"
        (work / "source").write_bytes(b"".join(lines))
        (work / "reference").write_bytes(b"".join(read_lines(args.reference)[: args.lines]))
        run([tandem, "subword", "encode", "--ids", subwords, work / "source"], stdout=work / "source.ids")
        peer: list[str | Path] = [sys.executable, Path(__file__).with_name(f"translate_{args.peer}.py")]
        peer += [args.model, work / "source.ids", work / "output.ids", f"--single={args.single}", *shared]
        for _ in range(args.repeats):
            for env in envs:
                run(peer, stdout=work / "peer.json", env=env)
                times.setdefault(peer_name, []).append(json.loads((work / "peer.json").read_text()))
            for flags in args.flags:
                command = [
                    tandem,
                    "translate",
                    str(args.model),
                    *shared,
                    *(f"--{f}" for f in flags.split(",")),
                ]
                times.setdefault(flags, []).append(time_tandem(command, lines, args, work / flags))
        run([tandem, "subword", "decode", "--ids", subwords, work / "output.ids"], stdout=work / peer_name)

        best = {
            name: [min(t[mode] for t in runs) for mode in ("bulk", "single")] for name, runs in times.items()
        }
        rows, (peer_bulk, peer_single) = [], best[peer_name]
        for name, (bulk, single) in best.items():
            run(
                [tandem, "score", work / "reference", "-i", work / name, "-b", "-w", "2"],
                stdout=work / "bleu",
            )
            same = sum(
                a == b for a, b in zip(read_lines(work / name), read_lines(work / peer_name), strict=True)
            )
            rows.append(
                [
                    name,
                    f"{len(lines) / bulk:,.0f}",
                    f"{peer_bulk / bulk:.2f}x",
                    f"{1000 * single / args.single:.1f}",
                    f"{peer_single / single:.2f}x",
                    (work / "bleu").read_text().strip(),
                    f"{same / len(lines):.0%}",
                ]
            )
    speeds = ["lines a second in bulk", "speed", "ms for a single line", "speed"]
    print_table(["decoder", *speeds, "BLEU", "lines equal to the peer's"], rows)


if __name__ == "__main__":
    main()
