"""Run a command, and stop all its processes when it ends or when our standard input closes.

The runner holds the other end of that pipe, so no server outlives it, even after `kill -9`.
This file is run as a script, as the leader of a new process group.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_SECONDS_TO_STOP = 10


def main() -> None:
    server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGTERM, lambda *_: None)

    def stop_with_runner() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            server.wait(_SECONDS_TO_STOP)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=stop_with_runner, daemon=True).start()
    try:
        print(f"The server ended with status {server.wait()}.", flush=True)
    finally:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
