"""Time beam search in Tandem and in CTranslate2 on the same weights, in bulk and a line at a time.

Both are timed with the model loaded. Tandem's time includes subwords and the pipes to `tandem
translate`; CTranslate2 gets piece ids, and the best of its settings and back ends counts. Run this
with a Python that has ctranslate2 and safetensors.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from harness import print_table, run, tool

# CTranslate2's matrix libraries: oneDNN, and MKL with packed weights.
BACK_ENDS = [{"CT2_USE_MKL": "0"}, {"CT2_USE_MKL": "1", "CT2_USE_EXPERIMENTAL_PACKED_GEMM": "1"}]
if "avx512f" in Path("/proc/cpuinfo").read_text():  # which it does not choose by itself
    BACK_ENDS = [env | {"CT2_FORCE_CPU_ISA": "AVX512"} for env in BACK_ENDS] + BACK_ENDS[:1]


def time_tandem(command: list[str], lines: list[bytes], single: int, output: Path) -> dict[str, float]:
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as p:

        def send(batch: list[bytes]) -> None:
            assert p.stdin
            p.stdin.write(b"".join(batch))
            p.stdin.flush()

        def receive(count: int) -> bytes:
            assert p.stdout
            text = b"".join(p.stdout.readline() for _ in range(count))
            return text if text.count(b"\n") == count else sys.exit(f"{command} failed")

        send(lines[:100])  # warm up
        receive(100)
        start = time.perf_counter()
        threading.Thread(target=send, args=[lines]).start()
        translations = receive(len(lines))
        middle = time.perf_counter()
        for line in lines[:single]:
            send([line])
            receive(1)
        end = time.perf_counter()
    output.write_bytes(translations)
    return {"bulk": middle - start, "single": end - middle}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a Transformer with one embedding table")
    parser.add_argument("source", type=Path, help="gzipped text of at least 100 lines")
    parser.add_argument("reference", type=Path)
    parser.add_argument("--single", type=int, default=100, help="lines to translate one at a time")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument(
        "--flags",
        nargs="+",
        default=["precision=int8", "precision=bf16", "precision=fp32"],
        help="Tandem's settings, each as flags such as precision=int8,shortlist",
    )
    args = parser.parse_args()
    tandem, threads = tool("tandem"), ["--threads", str(args.threads)]
    lines = gzip.decompress(args.source.read_bytes()).splitlines(keepends=True)
    times: dict[str, list[dict[str, float]]] = {}

    with tempfile.TemporaryDirectory() as folder:
        work, subwords = Path(folder), args.model / "subwords.txt"
        run([tandem, "subword", "encode", "--ids", subwords, args.source], stdout=work / "source.ids")
        peer: list[str | Path] = [
            sys.executable,
            Path(__file__).with_name("translate_ctranslate2.py"),
            args.model,
        ]
        peer += [work / "source.ids", work / "output.ids", "--single", str(args.single), *threads]
        for _ in range(args.repeats):
            for env in BACK_ENDS:
                run(peer, stdout=work / "peer.json", env=env)
                times.setdefault("CTranslate2 int8", []).append(json.loads((work / "peer.json").read_text()))
            for flags in args.flags:
                command = [
                    tandem,
                    "translate",
                    str(args.model),
                    *threads,
                    *(f"--{f}" for f in flags.split(",")),
                ]
                times.setdefault(flags, []).append(time_tandem(command, lines, args.single, work / flags))
        run(
            [tandem, "subword", "decode", "--ids", subwords, work / "output.ids"],
            stdout=work / "CTranslate2 int8",
        )

        best = {
            name: [min(t[mode] for t in runs) for mode in ("bulk", "single")] for name, runs in times.items()
        }
        rows, (peer_bulk, peer_single) = [], best["CTranslate2 int8"]
        for name, (bulk, single) in best.items():
            run([tandem, "score", args.reference, "-i", work / name, "-b", "-w", "2"], stdout=work / "bleu")
            rows.append(
                [
                    name,
                    f"{len(lines) / bulk:,.0f}",
                    f"{peer_bulk / bulk:.2f}x",
                    f"{1000 * single / args.single:.1f}",
                    f"{peer_single / single:.2f}x",
                    (work / "bleu").read_text().strip(),
                ]
            )
    print_table(["decoder", "lines a second in bulk", "speed", "ms for a single line", "speed", "BLEU"], rows)


if __name__ == "__main__":
    main()
