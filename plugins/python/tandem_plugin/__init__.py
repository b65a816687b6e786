"""Write a Tandem plugin: subclass Loss, Filter, Noise, Metric or Engine, and pass the class to serve.

A plugin must not write to standard output. What it logs with the logging module goes to the host.
"""

import sys

# A scaffold's copy of the kit is never installed, so pip cannot check this.
if sys.version_info < (3, 14):  # noqa: UP036
    raise ImportError(f"Tandem's Python kit needs Python 3.14 or later, and {sys.executable} is older")

from ._component import Component, Corpus, File, OptionError, System, option
from ._engine import ALL_OPTIONS, Engine, Hypothesis, Model, Step
from ._filter import Filter, Verdict
from ._job import Input, Job, Languages, Pair, Referent, Setup, read_lines
from ._loss import Chunk, Loss, Needs, Training
from ._metric import Evaluation, Metric, Score
from ._noise import Noise
from ._serve import serve

__all__ = [
    "ALL_OPTIONS",
    "Chunk",
    "Component",
    "Corpus",
    "Engine",
    "Evaluation",
    "File",
    "Filter",
    "Hypothesis",
    "Input",
    "Job",
    "Languages",
    "Loss",
    "Metric",
    "Model",
    "Needs",
    "Noise",
    "OptionError",
    "Pair",
    "Referent",
    "Score",
    "Setup",
    "Step",
    "System",
    "Training",
    "Verdict",
    "option",
    "read_lines",
    "serve",
]
