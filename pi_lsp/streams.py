"""The standard streams of a process that speaks a protocol on them."""

import os
from typing import BinaryIO


def private_streams() -> tuple[BinaryIO, BinaryIO]:
    """Copies of standard input and output. The usual ones lead elsewhere, so that a hook's print corrupts nothing."""
    requests, responses = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, responses
