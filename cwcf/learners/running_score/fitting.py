"""Fitting a running score."""

from functools import partial

from cwcf.learners.auto.fitting import fit_pupil
from cwcf.learners.running_score.pupil import RunningScorePupil

fit = partial(fit_pupil, RunningScorePupil)
