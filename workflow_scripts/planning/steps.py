"""One job of the pipeline."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cwcf.research.records import Training
from planning.shapes import Shape


@dataclass(frozen=True)
class Step:
    script: str  # in workflow_scripts/, without ".py"
    key: str  # see identity.py
    output: str  # ends in ".<key>.<suffix>"
    inputs: dict[str, "Step"] = field(default_factory=dict)  # by the script's parameter
    arguments: dict[str, Any] = field(default_factory=dict)
    shape: Shape = (0, 0, 0)

    @property
    def about(self) -> Training:
        """The description of the training. Other kinds of step have none."""
        return self.arguments["about"]

    @property
    def is_done(self) -> bool:
        return Path(self.output).exists()

    @property
    def script_arguments(self) -> dict[str, Any]:
        paths = {role: step.output for role, step in self.inputs.items()}
        return paths | self.arguments | {"output": self.output}

    def other_results(self) -> list[Path]:
        """The files of this training under other keys, newest first."""
        own = Path(self.output)
        pattern = f"{own.name.rsplit('.', 2)[0]}.{'?' * len(self.key)}.json"
        others = [path for path in own.parent.glob(pattern) if path != own]
        return sorted(others, key=lambda path: path.stat().st_mtime, reverse=True)
