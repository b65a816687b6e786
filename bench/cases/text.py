"""Tokens and subwords."""

from functools import partial
from pathlib import Path

import smt_moses as moses
from harness import THREADS, python, tool
from subword import sentencepiece_encode, sentencepiece_learn
from suite.bench import Bench, Case
from suite.checks import close, same_lines, words
from suite.race import Contestant, Race, process

LEARNING_PAIRS = 30_000  # of the models that encode
PIECES = 8000

FAST_MOSES = """
import sys, mosestokenizer
tokenizer = mosestokenizer.MosesTokenizer("en")
for line in sys.stdin:
    print({})
"""
SPM_DECODE = """
import sys, sentencepiece
model = sentencepiece.SentencePieceProcessor(model_file=sys.argv[1], num_threads=int(sys.argv[2]))
while lines := sys.stdin.buffer.readlines(1 << 20):
    batch = model.decode([line[:-1].decode().split(" ") for line in lines])
    sys.stdout.buffer.write("".join(line + "\\n" for line in batch).encode())
"""


def moses_tokenizers(script: str, flags: list[str], call: str, text: Path) -> dict[str, Contestant]:
    """Return Moses's script, and its port to C++."""
    return {
        script: process(moses.root() / "scripts/tokenizer" / script, "-q", "-l", "en", *flags, stdin=text),
        "fast-mosestokenizer": process(python("mosestokenizer"), "-c", FAST_MOSES.format(call), stdin=text),
    }


def tokenize(b: Bench) -> Race:
    text, flags = b.raw("train", b.n)[1], ["-no-escape", "-threads", str(THREADS)]
    return Race(
        {"command": b.command("-l", "en", text), "Go API": b.library("tokenize", text)},
        moses_tokenizers("tokenizer.perl", flags, '" ".join(tokenizer.tokenize(line[:-1]))', text),
        close("tokens", words, 0.03),
    )


def detokenize(b: Bench) -> Race:
    text = b.tokens("train", b.n)[1]
    return Race(
        {"command": b.command("-l", "en", text), "Go API": b.library("detokenize", text)},
        moses_tokenizers("detokenizer.perl", [], "tokenizer.detokenize(line.split())", text),
        close("words", words, 0.03),
    )


def pieces(pairs: int) -> str:
    """Return a size of vocabulary that so many pairs can fill; SentencePiece refuses a larger one."""
    return str(min(PIECES, 500 + pairs))


def sentencepiece(b: Bench, kind: str, pairs: int) -> Contestant:
    command = sentencepiece_learn(b.raw("train", pairs), Path("peer"), kind, pieces(pairs))
    return process(*command, output="peer.model")


def fast_bpe(b: Bench, pairs: int) -> Contestant:
    return process(tool("fastBPE"), "learnbpe", pieces(pairs), *b.raw("train", pairs))


def learn(kind: str, b: Bench) -> Race:
    sides, size = b.raw("train", b.n), pieces(b.n)
    ours = {
        "command": b.command(*sides, "--kind", kind, "--size", size, "--out", "model"),
        "Go API": b.library("learn", kind, size, *sides),
    }
    rivals = {"SentencePiece": sentencepiece(b, kind, b.n)}
    return Race(ours, rivals | ({"fastBPE": fast_bpe(b, b.n)} if kind == "bpe" else {}))


def unigram_model(b: Bench) -> Path:
    return b.result("unigram", sentencepiece(b, "unigram", b.scaled(LEARNING_PAIRS)))


def encoders(b: Bench, model: Path, text: Path) -> dict[str, Contestant]:
    """Tandem takes the peer's model, so that the pieces must be the same."""
    return {"command": b.command(model, text), "Go API": b.library("encode", model, text)}


def encode_unigram(b: Bench) -> Race:
    model, text = unigram_model(b), b.raw("train", b.n)[0]
    rival = process(*sentencepiece_encode(model), stdin=text)
    return Race(encoders(b, model, text), {"SentencePiece": rival}, same_lines())


def encode_bpe(b: Bench) -> Race:
    model, text = b.result("codes", fast_bpe(b, b.scaled(LEARNING_PAIRS))), b.tokens("train", b.n)[0]
    rival = process(tool("fastBPE"), "applybpe", "pieces", text, model, output="pieces")
    return Race(encoders(b, model, text), {"fastBPE": rival}, same_lines())


def decode(b: Bench) -> Race:
    model = unigram_model(b)
    text = b.result(f"pieces-{b.n}", process(*sentencepiece_encode(model), stdin=b.raw("train", b.n)[0]))
    return Race(
        {"command": b.command(model, text), "Go API": b.library("decode", model, text)},
        {"SentencePiece": process(python(), "-c", SPM_DECODE, model, str(THREADS), stdin=text)},
        same_lines(),
    )


CASES = [
    Case("tokenize", "tokenize", tokenize, 10_000, "lines"),
    Case("detokenize", "detokenize", detokenize, 10_000, "lines"),
    Case("subword learn bpe", "subword learn", partial(learn, "bpe"), 3000, "pairs"),
    Case("subword learn unigram", "subword learn", partial(learn, "unigram"), 3000, "pairs"),
    Case("subword encode bpe", "subword encode", encode_bpe, 20_000, "lines"),
    Case("subword encode unigram", "subword encode", encode_unigram, 20_000, "lines"),
    Case("subword decode", "subword decode", decode, 20_000, "lines"),
]
