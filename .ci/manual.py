"""Runs every `shm` command in the README and the docs as written, in a directory where the demo has run."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CHECK_FAILED = 1


def find_commands(page: Path) -> list[str]:
    blocks = re.findall(r"^```(?:sh|bash)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    # A block is run whole, so that its earlier lines can prepare files for its later ones.
    return [
        block for block in blocks if re.search(r"(^|\| *)shm ", block, re.MULTILINE) and "cargo " not in block
    ]


def main(binary: Path) -> int:
    environment = os.environ | {"PATH": f"{binary.resolve().parent}{os.pathsep}{os.environ['PATH']}"}
    pages = [ROOT / "README.md", ROOT / "shm-pipeline/cli/README.md", *sorted(ROOT.glob("docs/*.md"))]
    blocks = [(page, block) for page in pages for block in find_commands(page)]
    failures = 0
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["shm", "demo"], cwd=directory, env=environment, check=True, stdout=subprocess.DEVNULL)
        for page, block in blocks:
            script = ["bash", "-e", "-o", "pipefail", "-c", block]
            process = subprocess.run(
                script, cwd=directory, env=environment, capture_output=True, text=True, check=False
            )
            if process.returncode != 0 and not (process.returncode == CHECK_FAILED and "--check" in block):
                print(f"{page.relative_to(ROOT)}: status {process.returncode}\n{block}{process.stderr}")
                failures += 1
    print(f"manual: {len(blocks) - failures} passed, {failures} failed")
    return int(failures > 0 or not blocks)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
