"""Set the selected methods' runs beside the published ones."""

from pathlib import Path

from cwcf.errors import InputError
from cwcf.research.report.newcomers import build
from planning.plan import Plan
from planning.published import Pairing, beside
from planning.summary import gather


def main(config: str, absent: dict[str, str]) -> None:
    plan = Plan.load(config)
    pairing = Pairing.of(plan)
    paired = set(pairing.outputs(absent))
    summary = gather(
        plan,
        None,
        absent,
        lambda steps: [Path(step.output) if step.output in paired else None for step in steps],
    )
    if not summary["runs"]:
        raise InputError(f"Nothing can be compared. {' '.join(absent.values())}")
    summary["runs"] += beside(summary["runs"])
    left_out = [*pairing.left_out, *(absent[name] for name in pairing.datasets() if name in absent)]
    folder = plan.folder / "compare"
    for table in build(summary, plan.config["methods"], left_out, folder):
        print(table.markdown())
    print(
        *(f"Left out: {sentence}" for sentence in left_out),
        f"The comparison is {folder / 'report.html'}",
        sep="\n",
    )
