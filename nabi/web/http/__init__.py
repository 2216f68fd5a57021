"""What comes before Gradio, and beside it: the guard, signing in, the HTTP call, pictures and downloads."""
