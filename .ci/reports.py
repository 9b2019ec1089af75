"""Opens every kind of report in Chromium, at desktop and phone width, and prints it on A4.

    python3 .ci/reports.py target/debug/shm [SCREENSHOT_DIRECTORY]

Each page must show its title block and summary on the first screen, draw its figures, request nothing but itself,
fit the window and the paper, and keep its labels apart and whole.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from itertools import chain
from pathlib import Path
from typing import Literal

from playwright.sync_api import Browser, sync_playwright

# The width in CSS pixels and the media type. A4 has 180 mm between its margins.
DEVICES: dict[str, tuple[int, Literal["screen", "print"]]] = {
    "desktop": (1200, "screen"),
    "phone": (375, "screen"),
    "paper": (680, "print"),
}
A4_POINTS = (595, 842)
TITLE_BLOCK = [
    "--title",
    "Span 3 </style><script>",
    "--meta",
    "asset=Girder <b>G</b>",
    "--meta",
    "client=Acme & Co",
]
STATE_INPUTS = {
    "strain": "shm-demo/monitoring/logs --baseline 2592",
    "ultrasonic": "shm-demo/ultrasonic/S9 --baseline 15",
}

FIND_FAULTS = """() => {
  const faults = [];
  const figures = [...document.querySelectorAll("figure svg")];
  if (figures.length === 0) faults.push("no figures");
  if (document.scripts.length > 0) faults.push("a script");
  if (!document.querySelector("header").textContent.includes("Girder <b>G</b>")) faults.push("no title block");
  const summary = document.querySelector(".summary");
  if (!summary.textContent.includes("Action")) faults.push("no action");
  if (innerWidth > 600 && summary.getBoundingClientRect().bottom > innerHeight) faults.push("the summary is too long");
  if (document.documentElement.scrollWidth > innerWidth) faults.push("wider than the window");
  for (const table of document.querySelectorAll(".table"))
    if (table.scrollWidth > table.clientWidth) faults.push("a table is cut off");
  for (const figure of figures) {
    const frame = figure.getBoundingClientRect();
    const title = figure.parentElement.ariaLabel;
    if (frame.width < 250 || frame.height < 100) faults.push(`${title}: not drawn`);
    const texts = [...figure.querySelectorAll("text")].filter((text) => text.textContent.trim());
    const boxes = texts.map((text) => text.getBoundingClientRect());
    // A text's box is taller than its letters.
    const slack = 3;
    boxes.forEach((a, i) => {
      const outside = Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom);
      if (outside > slack) faults.push(`${title}: "${texts[i].textContent}" is cut off`);
      boxes.slice(0, i).forEach((b, j) => {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > 1 && down > slack) faults.push(`${title}: "${texts[i].textContent}" overlaps "${texts[j].textContent}"`);
      });
    });
  }
  return faults;
}"""


def write_reports(binary: Path, directory: Path) -> list[Path]:
    """The demo's own reports, and one for each other command, published method and kind of state."""
    demo = subprocess.run([binary, "demo"], cwd=directory, check=True, capture_output=True, text=True)
    steps = [shlex.split(line)[2:] for line in demo.stdout.splitlines() if line.startswith("$ shm ")]
    for number, words in enumerate(step for step in steps if step[1] != "train"):
        if "--report" in words:
            # The title block follows it.
            del words[words.index("--report") :]
        variants = {"as-run": words}
        if "--method" not in words and "--model" not in words:
            variants["paper"] = [*words, "--method", "paper"]
        for name, variant in variants.items():
            report = ["--report", f"{number}-{words[0]}-{words[1]}-{name}.html", *TITLE_BLOCK]
            subprocess.run([binary, *variant, *report], cwd=directory, check=True, stdout=subprocess.DEVNULL)
    for workflow, inputs in STATE_INPUTS.items():
        state = f"{workflow}.state"
        for command in (
            f"{workflow} detect {inputs} --state {state}".split(),
            ["state", "show", state, "--report", f"{state}.html", *TITLE_BLOCK],
        ):
            subprocess.run([binary, *command], cwd=directory, check=True, stdout=subprocess.DEVNULL)
    return sorted(directory.glob("*.html"))


def find_faults(browser: Browser, report: Path, screenshots: Path | None) -> list[str]:
    page = browser.new_page()
    faults: list[str] = []
    page.on("request", lambda request: faults.extend({request.url} - {report.as_uri()}))
    page.on("console", lambda message: faults.append(message.text))
    page.goto(report.as_uri())
    for device, (width, media) in DEVICES.items():
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        faults += [f"{device}: {fault}" for fault in page.evaluate(FIND_FAULTS)]
        if screenshots:
            page.screenshot(path=screenshots / f"{report.stem}-{device}.png", full_page=True)
    pdf = page.pdf(
        prefer_css_page_size=True, path=screenshots / f"{report.stem}.pdf" if screenshots else None
    )
    sizes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
    if {(round(float(width)), round(float(height))) for width, height in sizes} != {A4_POINTS}:
        faults.append("the printed pages are not A4")
    page.close()
    return [f"{report.name}, {fault}" for fault in faults]


def check(reports: list[Path], screenshots: Path | None) -> int:
    with sync_playwright() as playwright:
        chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        faults = [find_faults(browser, report, screenshots) for report in reports]
    for fault in chain.from_iterable(faults):
        print(fault)
    failed = sum(map(bool, faults))
    print(f"reports: {len(reports) - failed} passed, {failed} failed")
    return int(failed > 0 or not reports)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        written = write_reports(Path(sys.argv[1]).resolve(), Path(scratch).resolve())
        sys.exit(check(written, Path(sys.argv[2]) if len(sys.argv) > 2 else None))
