"""A metric for Tandem. It must not print to standard output: use logging."""

import tandem_plugin as tp


class MyMetric(tp.Metric, name="my-component"):
    """percentage of translations that equal a reference"""

    ignore_case: bool = tp.option(False, help="let upper and lower case match")

    def score(self, evaluation: tp.Evaluation) -> tp.Score:
        """Judge a whole test set. The signature names every setting that affects the score."""
        matches = 0
        for lines in zip(evaluation.output, *evaluation.references, strict=True):
            output, *references = [line.casefold() for line in lines] if self.ignore_case else lines
            matches += output in references
        return tp.Score(100 * matches / len(evaluation.output), f"ignore_case:{self.ignore_case}")


if __name__ == "__main__":
    tp.serve(MyMetric)
