"""The last lines of a failed run."""

import re
from pathlib import Path


def describe(main_log: str) -> str:
    """Each failed job's log, which is named after the job, with its last line."""
    text = Path(main_log).read_text(errors="replace")
    lines = []
    for log in dict.fromkeys(re.findall(r"^\s+log: (.+?\.log)(?:,.*)? \(check log", text, re.M)):
        said = Path(log).read_text(errors="replace").strip() if Path(log).exists() else ""
        lines += [f"Failed: {log}", f"  {said.splitlines()[-1] if said else 'It left no message.'}"]
    return "\n".join([*lines, "Finished jobs are kept: the same command carries on from here."])
