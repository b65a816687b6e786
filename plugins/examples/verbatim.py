"""A filter for text that a translation must keep as it is: addresses, placeholders and markup.

A pair whose sides disagree in these is misaligned, or teaches a model to drop and invent them.
"""

import re
from collections import Counter
from collections.abc import Iterator

import tandem_plugin as tp

PATTERNS = {
    "url": r"\b(?:https?://|www\.)[^\s<>\"]*[\w/]",
    "email": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "placeholder": r"%(?:\d+\$)?[sdf]\b|\{\w*\}",
    "tag": r"</?[a-zA-Z][a-zA-Z0-9]*(?=[\s/>])",
}


class Verbatim(tp.Filter):
    """rejects pairs whose sides differ in their addresses, placeholders or tags"""

    keep: list[str] = tp.option(
        list(PATTERNS), choices=list(PATTERNS), help="what must be the same on both sides"
    )

    def judge(self, pairs: list[tp.Pair]) -> Iterator[tp.Verdict]:
        patterns = {name: re.compile(PATTERNS[name]) for name in self.keep}
        suspect = re.compile(r"[@%{<]|://|www\.").search  # spares most pairs the slower patterns
        for source, target in pairs:
            verdict = tp.Verdict(1)
            if suspect(source) or suspect(target):
                for name, pattern in patterns.items():
                    if Counter(pattern.findall(source)) != Counter(pattern.findall(target)):
                        verdict = tp.Verdict(0, f"{name} differs")
                        break
            yield verdict


if __name__ == "__main__":
    tp.serve(Verbatim)
