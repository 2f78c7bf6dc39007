"""Rules about archives, shards and tables. Finding sees these faults."""

from labelcheck.judge.registry import declare_rule

declare_rule(
    __name__,
    "odd-member",
    "warning",
    """An archive holds a name twice, or a name that starts at `/` or leads out of its folder with `..`.

    Of two members with one name, unpacking keeps the last, and that one is checked. A name that leaves the folder can
    overwrite other files when the archive is unpacked. A member with `..` in its name is not read.

    Ask for the archive again, packed from a folder with relative names.
    """,
)
declare_rule(
    __name__,
    "missing-shard",
    "error",
    """A numbered series of shards or Parquet files has a gap.

    `datasets` loads the files that are there, and trains on fewer samples without a word. `webdataset` fails in the
    middle of an epoch, when it gets to that number. Only names such as `-00001-of-00004` show that the last is gone.

    Fetch the shard again. If you keep only some on purpose, name them as PATH, or disable this rule.
    """,
)
declare_rule(
    __name__,
    "broken-sample",
    "error",
    """The members of one key do not follow each other in a WebDataset shard, or two of them have the same suffix.

    `webdataset` joins only neighbours, so it gives the image and the mask as two samples, and the loader fails with a
    `KeyError`. On a repeated suffix it raises `duplicate file name in tar file`.

    Write the shard again in the order of the names, as `tar --sort=name` does.
    """,
)
declare_rule(
    __name__,
    "repeated-key",
    "warning",
    """Several samples of a WebDataset have the same key. In one shard that is an error: only the last is checked.

    `webdataset` gives them all. But a key then names no one sample, so a loader that skips a quarantined key also skips
    its sound namesakes. The same shard may also have been written twice.

    Number the samples through all shards.
    """,
)
