"""A model as a notebook shows it: its flowchart, or else its steps."""

import base64
from contextlib import suppress
from html import escape

from cwcf.errors import InputError
from cwcf.runtime.model import Model


def as_html(model: Model) -> str:
    lines = [model.about, *(promise.describe(model.classes.tolist()) for promise in model.promises)]
    heading = "".join(f"<p>{escape(line)}</p>" for line in lines)
    with suppress(InputError, ImportError):  # it has no chart, or a drawing library is missing
        from cwcf.export.flowchart.drawing import flowchart

        chart = base64.b64encode(flowchart(model, "", ".svg")).decode()
        image = f'<img alt="flowchart" src="data:image/svg+xml;base64,{chart}">'
        return f'{heading}<div style="max-height: 45em; overflow: auto">{image}</div>'
    with suppress(InputError):
        return f"{heading}<pre>{escape(model.describe())}</pre>"
    return heading
