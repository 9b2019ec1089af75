"""The Python side of the comparison: reads a job, times peers, reports their answers."""

import json
import math
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

BATCH_SECONDS = 1e-3
BUDGET_SECONDS = 0.15
MIN_BATCHES = 2

Output = TypeVar("Output")


class Request:
    """The job named on the command line, with its options and arrays."""

    def __init__(self) -> None:
        self.folder = Path(sys.argv[1])
        request = json.loads((self.folder / "request.json").read_text())
        self.job: str = request["job"]
        self.options: dict[str, Any] = request["options"]

    def array(self, name: str) -> NDArray[np.float64]:
        """The flat array passed under `name`."""
        return np.fromfile(self.folder / f"{name}.f64", dtype="<f8")

    def measure(
        self,
        name: str,
        work: Callable[[], Output],
        answer: Callable[[Output], ArrayLike],
        once: bool = False,
    ) -> None:
        """Reports the best time of `work`. Use `once` for slow work that compiles nothing."""
        start = time.perf_counter()
        output = work()
        best = time.perf_counter() - start
        start, batches = time.perf_counter(), 0
        while not once and (batches < MIN_BATCHES or time.perf_counter() - start < BUDGET_SECONDS):
            repeats = math.ceil(BATCH_SECONDS / best)
            best = min(best, timeit.timeit(work, number=repeats) / repeats)
            batches += 1
        values = np.asarray(answer(output), dtype=np.float64).ravel().tolist()
        result = {"name": name, "seconds": best, "answer": [v if math.isfinite(v) else None for v in values]}
        with (self.folder / "results.jsonl").open("a") as results:
            print(json.dumps(result), file=results)
