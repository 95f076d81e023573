"""How a result shows itself in a notebook."""

import html
from collections.abc import Iterable

import pandas as pd


def notebook_html(title: str, sentences: Iterable[str], *tables: pd.DataFrame) -> str:
    """Users' text stays text, and the classes stop a notebook from reading $...$ as maths."""
    parts = [
        f"<p><strong>{html.escape(title)}</strong></p>",
        *(f"<p>{html.escape(sentence)}</p>" for sentence in sentences),
        *(table.to_html(float_format="{:.4g}".format) for table in tables if len(table)),
    ]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
