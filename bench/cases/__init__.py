"""The cases of everything.py, a module for each subject. All text is Swahili-English, which nothing was tuned on."""

from cases import align, corpora, host, lm, models, nmt, plugins, score, smt, text

CASES = [case for m in (text, lm, align, corpora, plugins, smt, score, host, models, nmt) for case in m.CASES]
