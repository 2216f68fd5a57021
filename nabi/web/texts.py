"""Where assembly.py finds the web app's folder."""

from pathlib import Path

FOLDER = Path(__file__).parent
