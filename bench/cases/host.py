"""Runs and the commands around them, on an experiment of many small steps: systems that are only scored."""

import json
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import Run, read_lines, tool
from suite.bench import LANGUAGE_FLAGS, Bench, Case, config, table, write_config
from suite.checks import printed
from suite.race import Contestant, Race, checksum, disk_usage, process, python_start

from cases import score

TEST_LINES = 500


def submissions(b: Bench) -> tuple[Path, list[Path]]:
    """Return a reference, and for each system its own mixture of two translations."""
    reference, *outputs = score.texts(b, b.scaled(TEST_LINES))

    def make(folder: Path) -> None:
        folder.mkdir()
        choices = list(zip(*map(read_lines, outputs), strict=True))
        for system in range(b.n + 1):
            lines = map(random.Random(system).choice, choices)
            (folder / f"s{system:04}.txt").write_bytes(b"".join(lines))

    return reference, sorted(b.kept(f"submissions-{b.n}", make).iterdir())


def settings(b: Bench, metric: str = "bleu") -> dict[str, object]:
    reference, files = submissions(b)
    return (
        table("data.test", references=[reference])
        | table("system.all", engine="files", outputs=files[0].with_name("{name}.txt"))
        | table("system.all.baseline", system="all", name=files[0].stem)
        | table("evaluate", test=["test"], metrics=[metric])
    )


def finished(b: Bench) -> Path:
    return b.result(f"sweep-{b.n}", config(settings(b)))


def sweep(b: Bench) -> Race:
    peer, (reference, files) = tool("sacrebleu"), submissions(b)
    rival = process(peer, reference, "-w", "6", "-i", *files, "--paired-bs", "--paired-jobs", "0")
    ours = {"config, with a report": config(settings(b), "results.json")}
    return Race(ours, {"sacreBLEU's paired bootstrap": rival}, score.agree)


def rerun(b: Bench) -> Race:
    reference, files = submissions(b)
    ours = {"config": config(settings(b), after=finished(b))}
    return Race(ours, checksum("the inputs", reference, *files), baseline=True)


def status(b: Bench) -> Race:
    return Race({"command": b.command(finished(b))}, disk_usage(finished(b)), baseline=True)


def gc(b: Bench) -> Race:
    """The scores of another metric are there to remove."""

    def start(folder: Path) -> Run:
        for metric in ("chrf", "bleu"):
            config(settings(b, metric)).start(folder)
        return b.command("out").start(folder)

    return Race({"command": Contestant(start)}, disk_usage(finished(b)), baseline=True)


def cancel(b: Bench) -> Race:
    """Time how long a neural training takes to end, from the moment that it is told to."""
    training = table("data.train", files=b.raw("train", b.n))
    training |= table("system.nmt", engine="nmt", preset="micro", train="train", test=[], device="cpu")
    training |= {"system.nmt.epochs": 100_000}

    def is_training(out: Path) -> bool:
        if not (out / "provenance.json").exists():
            return False
        steps = json.loads(printed("status", out, "--json"))["steps"]
        return any(step["name"] == "nmt: training" and step["state"] == "running" for step in steps)

    def start(stopper: Callable[[int], Contestant], folder: Path) -> Run:
        command = [tool("tandem"), "run", str(write_config(training, folder)), "--out", "out"]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as live:
            try:
                while not is_training(folder / "out"):
                    if live.poll() is not None:
                        sys.exit("the run to cancel ended by itself")
                    time.sleep(0.2)
                time.sleep(0.5)  # so that updates are under way
                began = time.perf_counter()
                cost = stopper(live.pid).start(folder)
                live.wait()
                return Run(time.perf_counter() - began, cost.cpu, cost.peak_mib)
            finally:
                live.kill()

    kill = Contestant(partial(start, lambda pid: process("bash", "-c", f"kill {pid}")))
    ours = {"command": Contestant(partial(start, lambda _: b.command("out")))}
    return Race(ours, {"SIGTERM to the same run, until it has ended": kill}, baseline=True)


def init(b: Bench) -> Race:
    sides = b.raw("train", b.n)

    def make(folder: Path) -> None:
        folder.mkdir()
        for side in sides:
            shutil.copy(side, folder / f"train{side.suffix}")

    ours = {"command": b.command(b.kept(f"corpus-{b.n}", make), *LANGUAGE_FLAGS)}
    return Race(ours, checksum("the corpus", *sides), baseline=True)


def start_up(args: list[str], b: Bench) -> Race:
    return Race({"command": b.command(*args)}, python_start(), baseline=True)


CASES = [
    Case("run sweep", "run", sweep, 10, "systems beside a baseline"),
    Case("run unchanged", "run", rerun, 10, "systems beside a baseline"),
    Case("status", "status", status, 10, "systems beside a baseline"),
    Case("gc", "gc", gc, 10, "systems beside a baseline"),
    Case("cancel", "cancel", cancel, 3000, "pairs"),
    Case("init", "init", init, 20_000, "pairs"),
    Case("version", "version", partial(start_up, [])),
    Case("completion", "completion", partial(start_up, ["bash"])),
]
