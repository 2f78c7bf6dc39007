"""What a worker can be asked to do. A job is a record with a method `run`, and lives beside its feature.

Jobs travel pickled, so a worker imports a job's module when the first one comes. Answers come back as MessagePack,
which is also how the cache stores them. The first field of every answer is its `problem`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Protocol, TypeVar, get_type_hints

import msgspec
from msgspec import Struct

from labelcheck.files.address import Ref
from labelcheck.formats.opening import Load, load_whole
from labelcheck.formats.refusals import Budget
from labelcheck.model.facts import Problem

Answer = TypeVar("Answer", covariant=True)


class Job(Protocol[Answer]):
    def run(self, budget: Budget) -> Answer: ...


class FileJob(Struct, frozen=True, gc=False):
    """A job on one file, which may be read ahead, and named if the machine fails."""

    file: Ref

    @property
    def load(self) -> Load:
        """What `run` hands to `open_file`."""
        return load_whole


class Failed(Struct, frozen=True, array_like=True):
    """It decodes as any answer."""

    problem: Problem


def subject_of(job: Job[object]) -> str:
    return job.file.path if isinstance(job, FileJob) else "a comparison"


def answer_to(job: Job[Answer], reply: bytes) -> Answer:
    answer: Answer = _decoder(type(job).run).decode(reply)
    return answer


@cache
def _decoder(run: Callable[..., object]) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(get_type_hints(run)["return"])
