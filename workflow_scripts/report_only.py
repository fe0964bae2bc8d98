"""Render the report from whatever runs exist, stale ones included."""

import shutil

from cwcf.research.report.build import build
from planning.plan import Plan
from planning.summary import gather


def main(config: str) -> None:
    plan = Plan.load(config)
    shutil.rmtree(plan.folder / "summary", ignore_errors=True)  # so that a full run renders anew
    build(gather(plan, None, plan.out_of_reach()), plan.folder)
    print(f"The report is {plan.folder / 'report.html'}")
