"""The peer of `tandem model score`: a Tandem Transformer's weights, run by CTranslate2.

It writes each pair's natural log-probability, and prints as JSON the best time over CTranslate2's settings.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import ctranslate2
from translate_ctranslate2 import TYPES, convert, read_pieces, settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("source", type=Path, help="piece ids, separated by spaces")
    parser.add_argument("target", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--precision", choices=TYPES, required=True)
    args = parser.parse_args()
    source, target, times = read_pieces(args.source), read_pieces(args.target), []
    with tempfile.TemporaryDirectory() as folder:
        convert(args.model, folder, args.precision)
        for inter, intra, batch in settings(args.threads):
            scorer = ctranslate2.Translator(
                folder, compute_type=TYPES[args.precision], inter_threads=inter, intra_threads=intra
            )
            scorer.score_batch(source[:20], target[:20], max_batch_size=5)  # warm up
            start = time.perf_counter()
            results = scorer.score_batch(source, target, max_batch_size=batch)
            times.append(time.perf_counter() - start)
    args.output.write_text("".join(f"{sum(result.log_probs)}\n" for result in results))
    print(json.dumps({"bulk": min(times)}))


if __name__ == "__main__":
    main()
