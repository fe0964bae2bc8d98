"""How every script starts: one JSON argument in, and bad input out as one plain line."""

import json
import sys
import warnings
from collections.abc import Callable

from cwcf.errors import InputError


def launch(main: Callable[..., None]) -> None:
    warnings.formatwarning = lambda message, *_, **__: f"Note: {message}\n"
    try:
        main(**json.loads(sys.argv[1]))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
