"""Fills the reports' templates. Every value is escaped, so users' text stays text."""

from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..style import count, heat_colours, test_colour


def render_page(name: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__ or "", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"count": count, "test_colour": test_colour, "ramp": _ramp}
    return environment.get_template(name).render(**values)


def _ramp() -> str:
    """The stops of a CSS gradient."""
    return ", ".join(heat_colours(np.linspace(0, 1, 17), (0, 1)))
