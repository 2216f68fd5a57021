"""A table to read. Its cells are text, never markup."""

import gradio as gr

TALLEST_PIXELS = 420


def text_table(headers: list[str], elem_id: str, label: str | None = None) -> gr.Dataframe:
    return gr.Dataframe(
        headers=headers,
        label=label,
        datatype="str",
        type="array",
        interactive=False,
        max_height=TALLEST_PIXELS,
        buttons=[],
        elem_id=elem_id,
    )
