"""The protocol's calls. Each reads requests and sends responses, as the fields of messages."""

import hashlib
import inspect
import mmap
import os
import site
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from . import _wire as wire
from ._component import Component, PlannedStep, instance
from ._engine import DECODE, Engine, Model
from ._job import Job, Referent, Setup
from ._loss import Loss, Needs, Training

Requests = Iterator[wire.Message]
Send = Callable[[wire.Fields], None]

# CODE is among the options of every step, so that an edit to any of the plugin's modules reruns it.
CODE = "_code"


def hash_code(classes: Sequence[type[Component]]) -> str:
    """Hash the modules that are loaded, but for those of Python and of installed libraries."""
    own = {
        base.__module__.split(".")[0]
        for cls in classes
        for base in cls.__mro__
        if issubclass(base, Component)
    }
    libraries = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    digest = hashlib.sha256()
    for name, module in sorted(sys.modules.items()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if path and os.path.isfile(path) and (name.split(".")[0] in own or not path.startswith(libraries)):
            digest.update(name.encode() + hashlib.sha256(Path(path).read_bytes()).digest())
    return digest.hexdigest()


def defaults(cls: type[Component], prefix: str = "") -> dict[str, Any]:
    return {
        o.key: o.default for o in cls._options.values() if o.key.startswith(prefix) and o.default is not None
    }


class Service:
    def __init__(self, classes: Sequence[type[Component]]) -> None:
        for cls in classes:
            if not (inspect.isclass(cls) and issubclass(cls, Component)):
                raise TypeError(
                    f"serve takes subclasses of Loss, Filter, Noise, Metric and Engine, not {cls!r}"
                )
            if inspect.isabstract(cls):
                raise TypeError(f"{cls.__name__} lacks the method {min(cls.__abstractmethods__)}")
        self.classes = classes
        self.code = hash_code(classes)

    def find(self, kind: str, name: str) -> type[Any]:
        for cls in self.classes:
            if (cls.kind, cls.name) == (kind, name):
                return cls
        raise LookupError(f"the plugin has no {kind} named {name!r}")

    def options(self, message: wire.Message) -> dict[str, Any]:
        values = wire.decode_values(message)
        if values.get(CODE, self.code) != self.code:
            raise RuntimeError("its code has changed since the run began; run again")
        return values

    def describe(self, requests: Requests, send: Send) -> None:
        components = [
            {
                "kind": cls.kind,
                "name": cls.name,
                "help": (cls.__doc__ or "").strip().partition("\n")[0],
                "options": [wire.encode_option(o) for o in cls._options.values()],
            }
            for cls in self.classes
        ]
        send({"components": components})

    def plan(self, requests: Requests, send: Send) -> None:
        request = next(requests)
        cls = self.find(request.kind, request.component)
        values = defaults(cls) | wire.decode_values(request.options)
        component = instance(cls, values, {})
        inputs = list(request.inputs)
        for declared in cls._options.values():
            if declared.is_reference:  # from here on it is an input
                inputs += [i for i in declared.inputs(values.pop(declared.key, None)) if i not in inputs]
        referents = {
            k: Referent(wire.decode_languages(r.languages), r.engine) for k, r in request.referents.items()
        }
        setup = Setup(wire.decode_languages(request.languages), inputs, list(request.given), referents)
        component.check(setup)
        steps = [self.encode_step(step) for step in component._plan(setup, values)]
        response: wire.Fields = {"steps": steps}
        if isinstance(component, Engine):
            response["decode"] = steps.pop()
        elif isinstance(component, Loss):
            response["needs"] = asdict(component.needs())
        send(response)

    def encode_step(self, step: PlannedStep) -> wire.Fields:
        return asdict(step) | {
            "operation": step.name,
            "options": wire.encode_values(step.options | {CODE: self.code}),
        }

    def run(self, requests: Requests, send: Send) -> None:
        task = next(requests).task
        inputs, threads = wire.decode_inputs(task.inputs), max(1, task.threads)

        def progress(stage: str, done: int, total: int) -> None:
            send({"progress": {"stage": wire.valid(stage), "done": int(done), "total": int(total)}})

        languages, folder = wire.decode_languages(task.languages), Path(os.fsdecode(task.dir))
        job = Job(
            task.operation, languages, inputs, folder, threads, max(threads, task.max_threads), progress
        )

        def follow_share() -> None:
            with suppress(Exception):  # the end of the call
                for request in requests:
                    job.threads = max(1, min(request.threads, job.max_threads))

        threading.Thread(target=follow_share, daemon=True).start()
        instance(self.find(task.kind, task.component), self.options(task.options), inputs)._run(job)

    def translate(self, requests: Requests, send: Send) -> None:
        model = next(requests).model
        cls, nbest = self.find("engine", model.engine), max(1, model.nbest)
        engine: Engine = instance(cls, defaults(cls, DECODE + ".") | self.options(model.options), {})
        threads = model.threads or os.cpu_count() or 1
        engine.open(
            Model(Path(os.fsdecode(model.dir)), wire.decode_languages(model.languages), nbest, threads)
        )
        send({"translations": {}})
        for request in requests:
            lists = [
                [
                    {
                        "text": wire.valid(h.text),
                        "score": float(h.score),
                        "features": [
                            {"name": name, "values": [*map(float, x)]} for name, x in h.features.items()
                        ],
                    }
                    for h in hypotheses
                ]
                for hypotheses in engine._translate(request.lines.lines, nbest)
            ]
            send({"translations": {"lines": [{"hypotheses": hypotheses} for hypotheses in lists]}})

    def loss(self, requests: Requests, send: Send) -> None:
        start = next(requests).start
        inputs = wire.decode_inputs(start.inputs)
        loss: Loss = instance(self.find("loss", start.component), self.options(start.options), inputs)
        vocabulary = [piece.decode(errors="replace") for piece in start.vocabulary]
        loss.start(Training(wire.decode_languages(start.languages), vocabulary, inputs))
        if start.state:
            loss.restore(start.state)
        needs = Needs(**{field.name: getattr(start.needs, field.name) for field in fields(Needs)})
        descriptor, memory = int(os.environ["TANDEM_SHARED_MEMORY"]), None
        send({"done": {}})
        for request in requests:
            if not request.HasField("chunk"):
                send({"done": {"state": bytes(loss.state())}})
                continue
            if memory is None or len(memory) < memory.size():  # the engine has made the file longer
                memory = mmap.mmap(descriptor, 0)
            loss._compute(memory, needs, request.chunk.rows, len(start.vocabulary), request.chunk.update)
            send({"done": {}})
