"""The `cleat` command. pip installs a command as a Python script, so this one starts the real program."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from cleat._library import FOLDER


def main() -> NoReturn:
    # The program that `cleat run` starts must inherit nothing of Python's, which ignores these
    # signals, and sets LC_CTYPE in the C locale.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    environment_at_start = {name: value for name, _, value in entries if name}
    os.execve(FOLDER / "bin/cleat", ["cleat", *sys.argv[1:]], environment_at_start)


if __name__ == "__main__":
    main()
