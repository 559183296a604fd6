"""Time several ways of doing one job, each in its own process, taking turns."""

import multiprocessing
import re
import resource
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_SHORTEST_TURN = 0.2  # seconds: quicker calls are repeated and averaged
_BUDGET = 10  # seconds: an entrant that has used them takes no more turns


@dataclass(frozen=True)
class Race:
    """`inputs()` makes the argument in each process, untimed. Every entrant returns numbers."""

    work: str
    goal: str
    inputs: Callable
    entrants: dict[str, Callable]  # heldout first
    tolerance: float = 1e-9
    files: Callable | None = None  # writes a command's input into the working folder


@dataclass(frozen=True)
class Lap:
    seconds: float
    cpu: float
    megabytes: float
    answer: np.ndarray


def run_race(race: Race, names: list[str], turns: int) -> dict[str, Lap]:
    """Each entrant's median lap, once all answers are found to agree."""
    context = multiprocessing.get_context("spawn")
    pipes, children = {}, []
    try:
        for name in names:
            pipes[name], far = context.Pipe()
            children.append(context.Process(target=_serve, args=(race, name, far)))
            children[-1].start()
            far.close()
            pipes[name].recv()
        laps = {name: [] for name in names}
        for _ in range(1 + turns):
            for name, pipe in pipes.items():
                if sum(lap.seconds for lap in laps[name]) < _BUDGET:
                    pipe.send("go")
                    laps[name].append(pipe.recv())
    finally:
        for child in children:
            child.kill()
            child.join()
    for name in names[1:]:
        ours, theirs = laps[names[0]][0].answer, laps[name][0].answer
        np.testing.assert_allclose(ours, theirs, rtol=race.tolerance, err_msg=f"against {name}")
    # The first turn pays for imports, so it counts only where it was the only one.
    return {name: _median(own[1:] or own) for name, own in laps.items()}


def _median(laps: list[Lap]) -> Lap:
    return Lap(
        statistics.median(lap.seconds for lap in laps),
        statistics.median(lap.cpu for lap in laps),
        max(lap.megabytes for lap in laps),
        laps[0].answer,
    )


def _serve(race: Race, name: str, pipe) -> None:
    entrant, inputs = race.entrants[name], race.inputs()
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak of making the inputs
    pipe.send("ready")
    while pipe.recv():
        calls, start, cpu = 0, time.perf_counter(), _cpu()
        while (seconds := time.perf_counter() - start) < _SHORTEST_TURN or not calls:
            answer = None  # or the last one would count toward the peak
            answer = entrant(inputs)
            calls += 1
        cpu = _cpu() - cpu
        peak = max(status("VmHWM"), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
        answer = answer() if callable(answer) else answer  # a check that is no part of the work
        pipe.send(
            Lap(seconds / calls, cpu / calls, peak * 1024 / 1e6, np.asarray(answer, dtype=float))
        )


def _cpu() -> float:
    return time.process_time() + commands_cpu()


def commands_cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def status(field: str, process: int | str = "self") -> int:
    """One of a process's sizes in KiB; 0 once it has ended."""
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) if found else 0
