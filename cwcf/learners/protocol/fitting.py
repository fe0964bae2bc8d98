"""Fitting a protocol."""

from functools import partial

from cwcf.learners.auto.fitting import fit_pupil
from cwcf.learners.protocol.pupil import ProtocolPupil

fit = partial(fit_pupil, ProtocolPupil)
