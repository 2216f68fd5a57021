"""Starts the web app. It is `nabi serve`, and takes the same options."""

import sys

from nabi.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
