"""Pixels to vectors to a verdict. Knows nothing of storage, people or pages."""

import os

# These libraries read their settings when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Some mirrors of the hub advise a timeout of many years, which is more than a socket can wait: it then fails at once.
LONGEST_WAIT_SECONDS = 86_400
if float(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > LONGEST_WAIT_SECONDS:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(LONGEST_WAIT_SECONDS)
