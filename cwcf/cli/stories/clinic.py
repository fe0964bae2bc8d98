"""A clinic that sorts patients by thyroid function, with questions on the spot and a lab."""

import numpy as np
import pandas as pd

PAST, NEW = 2000, 1000  # patients

PRICES = """\
feature,price,group,group_fee,delayed,requires
sex,0,,,no,
pregnant,0.5,,,no,sex=f
symptoms,1,,,no,
hormone,18,blood,4,yes,
thyroxine,12,blood,4,yes,
antibodies,25,blood,4,yes,
"""

ERROR_COSTS = """\
truth,normal,mild,overt,refer
normal,0,300,600,120
mild,400,0,300,120
overt,2000,500,0,120
"""

OPEN_CASES = """\
id,sex,pregnant,symptoms,hormone,thyroxine
A,,,,,
B,m,,5,,pending
C,f,no,2,14000,
"""

GUIDELINE = """\
if: symptoms >= 2 or sex = f and pregnant = yes
then:
  order: [hormone, thyroxine, antibodies]
  if: hormone <= 4
  then: normal
  else:
    if: thyroxine < 12
    then: overt
    else: mild
    unavailable: refer
  unavailable: refer
else: normal
unavailable: refer
"""

COMMANDS = [
    "cwcf fit past.csv --target diagnosis --prices prices.csv --error-cost errors.csv"
    " --method protocol --max-leaves 12 -o clinic.cwcf",
    "cwcf evaluate clinic.cwcf new.csv --training past.csv"
    " --compare hormone,thyroxine,antibodies --report decision.html",
    "cwcf export clinic.cwcf -o chart.pdf",
    "cwcf next clinic.cwcf open.csv --id id",
]


def files() -> dict[str, str]:
    patients = _patients(PAST + NEW)
    return {
        "past.csv": patients[:PAST].to_csv(index=False, lineterminator="\n"),
        "new.csv": patients[PAST:].to_csv(index=False, lineterminator="\n"),
        "prices.csv": PRICES,
        "errors.csv": ERROR_COSTS,
        "open.csv": OPEN_CASES,
        "guideline.yaml": GUIDELINE,
    }


def _patients(count: int) -> pd.DataFrame:
    """Draws patients.

    The hormone rises with illness and falls in pregnancy. Thyroxine is low only in overt cases.
    """
    random = np.random.default_rng(0)
    grade = random.choice(3, count, p=[0.75, 0.15, 0.1])
    sex = random.choice(["f", "m"], count)
    pregnant = (sex == "f") & (random.random(count) < 0.15)
    log_hormone = 0.5 + 1.2 * grade.clip(max=1) + 0.5 * grade - pregnant
    return pd.DataFrame(
        {
            "sex": sex,
            "pregnant": np.where(pregnant, "yes", "no"),
            "symptoms": random.binomial(10, 0.15 + 0.2 * grade),
            "hormone": np.exp(random.normal(log_hormone, 0.5)).round(1),
            "thyroxine": random.normal(16 - 7 * (grade == 2), 2).round(1),
            "antibodies": np.exp(random.normal(3 + 0.4 * grade, 1)).round(),
            "diagnosis": np.array(["normal", "mild", "overt"])[grade],
        }
    )
