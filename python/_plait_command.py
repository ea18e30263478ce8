"""The `plait` command of a wheel. It is outside the package, to avoid importing NumPy."""

import os
import signal
import sys


def main() -> None:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "plait", "lib", "plait")
    os.execv(program, ["plait", *sys.argv[1:]])
