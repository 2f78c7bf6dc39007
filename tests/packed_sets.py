"""Archives, shards, tables and run lengths, made from the same few samples."""

import io
import tarfile
import zipfile

import numpy as np
from make import HEIGHT, WIDTH, encoded, photo, put, stripes


def jpeg(seed):
    return encoded(photo(seed), "JPEG")


def png(label):
    return encoded(label, "PNG")


def loose(label=stripes, count=6, top=""):
    images = {f"{top}images/{index}.jpg": jpeg(index) for index in range(count)}
    return images | {f"{top}masks/{index}.png": png(label(index)) for index in range(count)}


def _items(members):
    return members.items() if isinstance(members, dict) else members


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in _items(members):
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def tarred(members, compression=""):
    """A member may be a `TarInfo`, such as a link."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in _items(members):
            info = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            info.size = len(content := content.encode() if isinstance(content, str) else content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


PACKERS = {"zip": zipped, "tar": tarred, "tar.gz": lambda members: tarred(members, "gz")}


def shard_members(keys, label=stripes):
    return [
        member
        for key in keys
        for member in ((f"{key:03}.jpg", jpeg(key)), (f"{key:03}.mask.png", png(label(key))), (f"{key:03}.json", b"{}"))
    ]


def shards(root, label=stripes, keys=(range(4), range(4, 8), range(8, 12))):
    for number, own in enumerate(keys):
        put(root / f"train-{number:06}.tar", tarred(shard_members(own, label)))
    return root


def table(rows, label=stripes, name="{}.png", **columns):
    import pyarrow
    import pyarrow.parquet

    def cells(contents):
        return [{"bytes": each, "path": name and name.format(row)} for row, each in zip(rows, contents, strict=True)]

    content = {"image": cells(map(jpeg, rows)), "label": label and cells(png(label(row)) for row in rows), **columns}
    content = pyarrow.table({key: value for key, value in content.items() if value})
    pyarrow.parquet.write_table(content, buffer := io.BytesIO(), row_group_size=3)
    return buffer.getvalue()


def blob(seed):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return (y - 18) ** 2 + (x - 20 - 2 * seed) ** 2 < 40


def runs_of(mask, *, down=True):
    edges = np.flatnonzero(np.diff((mask.T if down else mask).ravel(), prepend=False, append=False))
    return " ".join(f"{start + 1} {end - start}" for start, end in edges.reshape(-1, 2))


def run_lengths(root, cell=None, *, down=True, header="ImageId,EncodedPixels", row="{name}.jpg,{runs}"):
    """`cell` replaces the runs of the third image, which are on line 4."""
    lines = [header]
    for index in range(6):
        put(root / f"train_images/s{index}.jpg", photo(index))
        runs = cell if index == 2 and cell is not None else runs_of(blob(index), down=down)
        lines.append(row.format(name=f"s{index}", runs=runs, index=index))
    put(root / "train.csv", "\n".join(lines) + "\n")
    return root
