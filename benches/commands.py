"""Times every `shm` command on simulated files: small, large, and ten times as large.

    python3 benches/commands.py target/release/shm

Needs numpy and pandas. Prints a Markdown table of the best wall times, from start to exit.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

RANDOM = np.random.default_rng(1)


def write_table(path: Path, table: pd.DataFrame, repeats: int = 1, digits: str = "%.3f") -> Path:
    header, rows = table.to_csv(index=False, float_format=digits).split("\n", 1)
    path.write_text(f"{header}\n{rows * repeats}")
    return path


def gauges(folder: Path, rows: int, count: int = 16, has_load: bool = True) -> Path:
    """Gauges under a varying load. Past 20,000 rows the readings repeat, which is quicker to write."""
    own = min(rows, 20_000)
    load = 50 + 30 * np.sin(np.arange(own) * 2 * np.pi / 200) + RANDOM.normal(0, 3, own)
    columns = {f"G{n}": load * (3 + 3 * n / count) + RANDOM.normal(0, 2, own) for n in range(count)}
    table = pd.DataFrame({"load": load} | columns if has_load else columns)
    return write_table(folder / f"gauges-{rows}.csv", table, rows // own)


def echoes(count: int) -> np.ndarray:
    ticks = np.arange(2000)
    trace = sum(np.exp(-(((ticks - at) / 60) ** 2)) * np.sin(ticks / 3) for at in (300, 900, 1500))
    return trace + RANDOM.normal(0, 0.01, (count, ticks.size))


def recording(folder: Path, windows: int, has_time: bool = False) -> Path:
    """Past 100 windows the samples and their times repeat."""
    samples = echoes(min(windows, 100)).ravel()
    table = pd.DataFrame(({"time": np.arange(samples.size) / 1e4} if has_time else {}) | {"signal": samples})
    return write_table(folder / f"recording-{windows}.csv", table, max(1, windows // 100), "%.4f")


def labelled(folder: Path, records: int) -> Path:
    """Five specimens whose later halves are attenuated."""
    each, rows = records // 5, []
    for index, record in enumerate(echoes(records)):
        cracked = index % each >= each // 2
        np.save(folder / f"{records}-{index}.npy", record * (0.7 if cracked else 1))
        rows.append({"specimen": index // each, "file": f"{records}-{index}.npy", "cracked": int(cracked)})
    return write_table(folder / f"index-{records}.csv", pd.DataFrame(rows))


def inspections(folder: Path, defects: int = 1, points: int = 500) -> Path:
    """Twenty clouds for each defect."""
    step = np.repeat(np.arange(20), points)
    angle, reach = RANDOM.uniform(0, 2 * np.pi, step.size), np.sqrt(RANDOM.uniform(0, 1, step.size))
    table = {"cycles": step * 1000, "x": reach * np.cos(angle) * (4 + step / 5), "y": reach * np.sin(angle)}
    rows = (
        pd.DataFrame(table).to_csv(index=False, header=False, float_format="%.4f").splitlines(keepends=True)
    )
    path = folder / f"inspections-{defects}-{points}.csv"
    path.write_text("defect,cycles,x,y\n" + "".join(f"D{n}," + f"D{n},".join(rows) for n in range(defects)))
    return path


def best(job: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 7 and sum(times) < 1:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def main(binary: Path, folder: Path) -> None:
    def seconds(command: str, path: Path, threads: int = 2) -> float:
        words = [str(binary), *command.format(path).split(), "--json"]
        environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
        # Without the pinning, the thread that reads would still have a core of its own.
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[:threads])
        taken = best(
            lambda: subprocess.run(words, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        )
        os.sched_setaffinity(0, cores)
        return taken

    detect, long = "strain detect {} --baseline ", [200_000, 2_000_000]
    windows, forecast = (
        "ultrasonic detect {} --window 2000 --baseline 10",
        "growth forecast {} --critical-length 20",
    )
    jobs: list[tuple[Callable[[Path, int], Path], str, list[int], list[str]]] = [
        (gauges, "rows of 17, baseline 10,000", [20_000, *long], [detect + "10000"]),
        (gauges, "rows of 17, baseline 1,000", [2000, *long], [detect + "1000"]),
        (gauges, "rows of 17, baseline 200", [400, *long], [detect + "200"]),
        (
            partial(gauges, has_load=False),
            "rows of 16, no load, baseline 10,000",
            [20_000, *long],
            [detect + "10000"],
        ),
        (
            partial(gauges, count=200),
            "rows of 201, baseline 1,000",
            [2000, 20_000, 200_000],
            [detect + "1000"],
        ),
        (gauges, "rows of 17", [400, *long], ["strain train {} --model model.json"]),
        (partial(recording, has_time=True), "windows of 2,000, with times", [20, 500, 5000], [windows]),
        (recording, "windows of 2,000, samples alone", [20, 500, 5000], [windows]),
        (
            labelled,
            "records",
            [50, 300, 3000],
            ["ultrasonic train {} --model model.json", "ultrasonic evaluate {}"],
        ),
        (
            lambda folder, size: inspections(folder, points=size),
            "points in each of 20 clouds",
            [50, 20_000, 200_000],
            [forecast],
        ),
        (inspections, "defects", [1, 20, 200], [forecast]),
        (inspections, "defects", [1, 2, 20], ["growth evaluate {}"]),
    ]
    print(
        "| Command | Sizes | Small | Large | Ten times that | Gain from a second core | Share of `read_csv`'s time |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for make, unit, sizes, commands in jobs:
        paths = [make(folder, size) for size in sizes]
        # So that the system is not still writing them out while a job is timed.
        os.sync()
        for command in commands:
            times = [seconds(command, path) for path in paths]
            gain = seconds(command, paths[-1], threads=1) / times[-1]
            is_large_text = paths[-1].stat().st_size > 20e6
            share = f"{times[-1] / best(partial(pd.read_csv, paths[-1])):.2f}" if is_large_text else ""
            cells = [
                f"`{' '.join(command.split()[:2])}`",
                f"{' / '.join(f'{size:,}' for size in sizes)} {unit}",
            ]
            print(
                "|",
                " | ".join([*cells, *(f"{1e3 * each:,.0f} ms" for each in times), f"{gain:.2f}", share]),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
