"""How every job starts: `python job.py SCRIPT ARGUMENTS` calls the script's `main`.

ARGUMENTS is one JSON object. Bad input ends the job with one plain line.
"""

import gc
import importlib
import importlib.util
import json
import sys
import warnings
from pathlib import Path


def import_own_package() -> None:
    """Imports the cwcf that came with this workflow, which a conda environment does not have.

    Its parent folder cannot go on the path: from a wheel, that is another Python's site-packages.
    """
    workflow = Path(__file__).resolve().parent.parent
    for package in (workflow / "cwcf", workflow.parent):  # in a checkout, in a wheel
        if (package / "__init__.py").is_file():
            spec = importlib.util.spec_from_file_location("cwcf", package / "__init__.py")
            assert spec and spec.loader
            sys.modules["cwcf"] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules["cwcf"])
            return


def main(script: str, arguments: str) -> None:
    import_own_package()
    from cwcf.errors import InputError

    warnings.formatwarning = lambda message, *_, **__: f"Note: {message}\n"
    try:
        importlib.import_module(script).main(**json.loads(arguments))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    # Collect garbage rarely. Scanning torch's objects on import and on exit takes a second of each
    # job.
    gc.set_threshold(50_000)
    main(*sys.argv[1:])
    gc.freeze()
