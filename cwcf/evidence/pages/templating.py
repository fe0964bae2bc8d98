"""Templates, with every value escaped."""

from typing import Any

import jinja2


def render(package: str, template: str, **values: Any) -> str:
    """Fills a template from the `templates` folder of `package`. It may extend the shared ones."""
    loaders = [jinja2.PackageLoader(name) for name in (package, "cwcf.evidence.pages")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)
