"""Pixels to vectors to a verdict. Knows nothing of storage, people or pages."""

import os

# These libraries read their settings when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
