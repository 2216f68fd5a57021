"""A table to read. Its cells are text, never markup."""

from collections.abc import Mapping

import gradio as gr

TALLEST_PIXELS = 600


def text_table(columns: Mapping[str, int], elem_id: str, label: str | None = None) -> gr.Dataframe:
    """`columns` are headings with their widths in pixels. A phone scrolls sideways, and does not squeeze them."""
    return gr.Dataframe(
        headers=list(columns),
        column_widths=[f"{pixels}px" for pixels in columns.values()],
        label=label,
        datatype="str",
        type="array",
        interactive=False,
        wrap=True,
        max_height=TALLEST_PIXELS,
        elem_id=elem_id,
    )
