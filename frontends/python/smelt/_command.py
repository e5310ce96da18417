"""The `smelt` command, which the wheel carries as a program of its own."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).parent / "bin" / "smelt", ["smelt", *sys.argv[1:]])
