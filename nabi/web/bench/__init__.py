"""The researcher's bench: a Gradio app of stock components, for admins. docs/pages.md says how to add to it."""
