"""Runs the commands of the tutorial, and draws its pictures again: `python docs/pictures.py`."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parent
PICTURES = DOCS / "tutorial"


def run_the_tutorial(folder: Path) -> None:
    commands = re.findall(r"```sh\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.S)
    subprocess.run(["bash", "-ec", "".join(commands)], cwd=folder, check=True)


def photograph(folder: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 900, "height": 620})
        page.goto((folder / "decision.html").as_uri())
        page.screenshot(path=PICTURES / "decision.png")

        page.set_viewport_size({"width": 520, "height": 620})
        page.goto((folder / "page.html").as_uri())
        page.get_by_label("symptoms", exact=True).fill("5")
        page.get_by_role("button", name="Go on", exact=True).click()
        page.screenshot(path=PICTURES / "page.png")


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        run_the_tutorial(Path(name))
        shutil.copyfile(Path(name, "chart.svg"), PICTURES / "chart.svg")
        photograph(Path(name))
