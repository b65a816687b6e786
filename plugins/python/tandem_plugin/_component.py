"""Components and their options."""

import inspect
import re
from abc import ABC
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, NewType, Self, get_args, get_origin, get_type_hints

from ._job import Input, Job, Setup

# The types of options that refer to something, which a step gets as the input of the option's key.
Corpus = NewType("Corpus", str)
System = NewType("System", str)
File = NewType("File", str)  # in a step, the attribute is the path of a plain copy

TYPES = {
    bool: "bool",
    int: "int",
    float: "float",
    str: "string",
    Corpus: "corpus",
    System: "system",
    File: "file",
}


class OptionError(Exception):
    """Blames one key, so that the host can point at its line in the config."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(f"{key}: {reason}" if key else reason)
        self.key, self.reason = key, reason


@dataclass
class Option:
    default: Any
    help: str
    min: float | None
    max: float | None
    choices: Sequence[str]
    key: str
    type: str = ""
    is_list: bool = False

    def __get__(self, instance: object, owner: object = None) -> Self:
        if instance is None:
            return self
        raise AttributeError(f"the option {self.key} has no value here: a step sees those that it declared")

    @property
    def is_reference(self) -> bool:
        return self.type in ("corpus", "system", "file")

    def inputs(self, value: Any) -> list[str]:
        """Return the names of the inputs that a value stands for."""
        if not self.is_reference or not value:
            return []
        return [f"{self.key}.{i}" for i in range(len(value))] if self.is_list else [self.key]


def option(
    default: Any = None,
    *,
    help: str = "",
    min: float | None = None,
    max: float | None = None,
    choices: Sequence[str] = (),
    key: str = "",
) -> Any:
    """Declare an option, as in `limit: float = option(2.0, min=1, help="...")`.

    The annotation is bool, int, float, str, Corpus, System, File, or a list of one of these. Without a
    default the option is required. The key is the attribute's name unless it is given, as "decode.beam" is.
    """
    return Option(default, help, min, max, choices, key)


@dataclass
class PlannedStep:
    name: str
    options: dict[str, Any]
    inputs: list[str] = field(default_factory=list)
    threads: int = 1
    memory: int = 0
    gpus: int = 0


class Component(ABC):
    """The base of the five kinds. The first line of a subclass's docstring is its help.

    Its name is given as in `class Focal(Loss, name="focal")`, or else is the class's, with hyphens.
    Tandem makes an instance for each use, with the options set; a test can pass them as keywords.
    """

    kind: ClassVar[str]
    name: ClassVar[str]
    _options: ClassVar[dict[str, Option]] = {}  # by attribute

    def __init_subclass__(cls, name: str = "") -> None:
        super().__init_subclass__()
        cls.name = name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()
        cls._options = dict(inspect.getmembers(cls, lambda member: isinstance(member, Option)))
        for attribute, declared in cls._options.items():
            if not declared.type:
                declare(declared, attribute, get_type_hints(cls).get(attribute))

    def __new__(cls, **options: Any) -> Self:
        if unknown := options.keys() - cls._options.keys():
            raise TypeError(f"{cls.name} has no option {min(unknown)}")
        self = super().__new__(cls)
        defaults = {name: copy(o.default) for name, o in cls._options.items() if o.default is not None}
        vars(self).update(defaults | options)
        return self

    def __init__(self, **options: Any) -> None:  # noqa: B027
        """Do nothing. A subclass may set up attributes here; it runs while planning too, so load no model."""

    def check(self, setup: Setup) -> None:  # noqa: B027
        """Raise an OptionError to refuse options or languages before anything runs."""

    def _plan(self, setup: Setup, options: dict[str, Any]) -> list[PlannedStep]:
        return [PlannedStep(self.kind, options, list(setup.inputs))]

    def _run(self, job: Job) -> None:
        raise NotImplementedError(f"a {self.kind} has no step to run")


def declare(declared: Option, attribute: str, annotation: Any) -> None:
    declared.key = declared.key or attribute
    declared.is_list = get_origin(annotation) is list
    item = get_args(annotation)[0] if declared.is_list else annotation
    if item not in TYPES:
        raise TypeError(
            f"option {declared.key}: annotate it as bool, int, float, str, Corpus, System, File or a list of one"
        )
    declared.type = TYPES[item]
    if declared.default is not None and item is float:
        declared.default = [*map(float, declared.default)] if declared.is_list else float(declared.default)


def instance[C: Component](cls: type[C], values: Mapping[str, Any], inputs: Mapping[str, Input]) -> C:
    """Make a component that has just the given options, and the paths of its files."""
    self = cls.__new__(cls)
    for attribute, declared in cls._options.items():
        key = declared.key
        vars(self).pop(attribute, None)  # a default would hide that a step forgot to declare the option
        if key in values:
            setattr(self, attribute, values[key])
        elif declared.is_reference:
            names = (
                [key]
                if key in inputs
                else [f"{key}.{i}" for i in range(len(inputs)) if f"{key}.{i}" in inputs]
            )
            paths = [inputs[name].path if declared.type == "file" else name for name in names]
            setattr(self, attribute, paths if declared.is_list else "".join(paths))
    cls.__init__(self)
    return self
