"""A filter for Tandem. It must not print to standard output: use logging."""

import tandem_plugin as tp


class MyFilter(tp.Filter, name="my-component"):
    """rejects pairs whose sides differ much in length"""

    max_ratio: float = tp.option(3.0, min=1, help="how many times as long as the other a side may be")

    def judge(self, pairs: list[tp.Pair]) -> list[tp.Verdict]:
        """Score a batch of pairs. Those with a reason are rejected, and by default those below 0.5.

        To load a model first, add the method prepare(self, job).
        """
        verdicts = []
        for source, target in pairs:
            shorter, longer = sorted((len(source), len(target)))
            if shorter == 0 or longer > self.max_ratio * shorter:
                verdicts.append(tp.Verdict(0, "length ratio"))
            else:
                verdicts.append(tp.Verdict(0.5 + 0.5 * shorter / longer))
        return verdicts


if __name__ == "__main__":
    tp.serve(MyFilter)
