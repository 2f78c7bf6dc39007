"""Messages between a pool and its workers: a length, then that many bytes."""

from typing import IO

WAIT_FOR_TURN = b"heavy"
"""The answer for a file that is too large to decode beside others of its kind."""

FAULT = b"fault: "
"""Starts the answer of a worker whose machine has failed. The cause follows."""


def send(pipe: IO[bytes], *messages: bytes) -> None:
    pipe.write(b"".join(len(message).to_bytes(8, "big") + message for message in messages))
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes | None:
    """None once the other side has gone."""
    head = pipe.read(8)
    if len(head) < 8:
        return None
    message = pipe.read(size := int.from_bytes(head, "big"))
    return message if len(message) == size else None
