"""The real workflow, run in a scratch folder."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import yaml

import warm

ROOT = Path(__file__).parent.parent
DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_text())
PARTS = ["Snakefile", "config.yaml", "cwcf", "envs", "profiles", "rules", "workflow_scripts"]


def hear_ctrl_c():
    """Tests started in the background would pass on their deafness to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def install(site, name, entry_points, files, group="cwcf.methods"):
    """Leaves in the folder `site` what pip would for a package with these entry points."""
    listed = "".join(f"{key} = {value}\n" for key, value in entry_points.items())
    metadata = {
        f"{name}-1.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{name}-1.dist-info/entry_points.txt": f"[{group}]\n{listed}",
    }
    for path, text in (files | metadata).items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text)


class Workflow:
    def __init__(self, folder, own_copy=False, **config):
        self.folder, self.source, self.config = folder, ROOT, {"preset": "smoke"} | config
        self.results = folder / "results" / self.config["preset"]
        self.environment = {
            key: value for key, value in os.environ.items() if key != "CWCF_DATA_MIRROR"
        }
        self.resources = ["--resources", "gpu=1"]
        folder.mkdir(exist_ok=True)
        if own_copy:
            self.source = folder
            for part in PARTS:
                (shutil.copytree if (ROOT / part).is_dir() else shutil.copy)(
                    ROOT / part, folder / part
                )

    def start(self, *arguments, cold=False, **config):
        """Starts Snakemake. If `cold`, it and each of its jobs is a new interpreter: see `warm`."""
        python = sys.executable if cold else warm.python()
        (self.folder / "mine.json").write_text(json.dumps(self.config | config))
        command = [python, "-m", "snakemake", *arguments, "-s", self.source / "Snakefile"]
        command += ["--cores", "8", *self.resources, "--configfile", "mine.json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment,
            start_new_session=True,
            preexec_fn=hear_ctrl_c,
            **pipes,
        )

    def run(self, *arguments, fails=False, **config):
        process = self.start(*arguments, **config)
        said = process.communicate()[0]
        assert bool(process.returncode) == fails, said
        return said

    def planned(self, *arguments, **config):
        """The trainings of a dry run, as (method, dataset, seed)."""
        said = self.run("-n", *arguments, **config)
        return set(re.findall(r"Training (\w+) on (\w+) \(\w+, seed(\d+)", said))
