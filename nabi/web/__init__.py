"""The web app: Gradio, mounted in FastAPI behind one guard."""
