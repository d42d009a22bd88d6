"""A figure as the bytes of an image, or as an address that holds them."""

from __future__ import annotations

import base64

from symbayes.render.templates import Templates
from symbayes.steps.blocks import Figure

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
ON_SCREEN = 110


def image_of(figure: Figure, templates: Templates, format: str, dots_per_inch: int = 200) -> bytes:
    from symbayes.render.pictures import picture_of  # matplotlib takes half a second to import

    return picture_of(figure, templates).encoded(format, dots_per_inch)


def data_address(figure: Figure, templates: Templates, format: str) -> str:
    content = base64.b64encode(image_of(figure, templates, format, ON_SCREEN)).decode()
    return f"data:{MEDIA_TYPES[format]};base64,{content}"
