"""Stops and lands a Tello whose skytrack has hung or died. It runs as a process of its own.

Nothing in the SDK makes sticks expire before the Tello lands by itself, 15 s later. Standard input
gets a byte for each step of the control loop. The arguments are skytrack's socket, and the
Tello's address and port.
"""

import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress

STOP_S, LAND_S = 0.3, 3.0


def main(descriptor: int, host: str, port: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it ends when skytrack has
    line, fed_s = socket.socket(fileno=descriptor), time.monotonic()

    def halt(land: bool) -> None:
        for command in (b"rc 0 0 0 0", b"land")[: 1 + land]:
            with suppress(OSError):
                line.sendto(command, (host, port))

    while True:
        if not select.select([0], [], [], STOP_S)[0]:
            halt(land=time.monotonic() - fed_s > LAND_S)
        elif os.read(0, 4096):
            fed_s = time.monotonic()
        else:
            break
    for _ in range(3):  # Wi-Fi loses packets
        halt(land=True)
        time.sleep(0.1)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
