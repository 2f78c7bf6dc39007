"""A fault and a near miss for the rules about archives and shards."""

from make import put, scan
from packed_sets import loose, shard_members, shards, tarred, zipped
from rule_case import Case


def with_name(root, name):
    return scan(put(root / "v1.zip", zipped(loose() | {name: "text"})))


def without(root, name):
    (shards(root) / name).unlink()
    return scan(root)


def with_last_moved_to(root, place):
    members = shard_members(range(4))
    members.insert(place, members.pop(-2))
    return scan(put(root / "train-000000.tar", tarred(members)))


CASES = {
    "odd-member": Case(with_name, "../notes.md", "..notes.md", "v1.zip", "warning"),
    "missing-shard": Case(without, "train-000001.tar", "train-000002.tar", "train-000001.tar"),
    "broken-sample": Case(with_last_moved_to, 0, 9, "train-000000.tar/003.mask.png"),
    "repeated-key": Case(
        lambda root, first: scan(shards(root, keys=(range(4), range(first, 8)))), 3, 4, "train-000000.tar", "warning"
    ),
}
