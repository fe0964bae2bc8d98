"""Fitting a panel."""

from functools import partial

from cwcf.learners.auto.fitting import fit_pupil
from cwcf.learners.panel.pupil import PanelPupil

fit = partial(fit_pupil, PanelPupil)
