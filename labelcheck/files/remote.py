"""Objects under a URL that fsspec can open."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from labelcheck.errors import BadInput, MachineFault, Unsupported, install_hint
from labelcheck.files.paths import split_url

_TRIES = 4
_S3 = ("s3", "s3a")
State = tuple[int, bytes]
"""A file's size, and a stamp that changes with its content. It is empty where no stamp can be trusted."""


def objects_under(url: str) -> dict[str, State]:
    """By their paths below it. One listing gives every name, size and ETag."""
    with explained(url):
        system, prefix = _filesystem(url)
        system.invalidate_cache()
        found = system.find(prefix, detail=True)
    start = len(prefix.rstrip("/")) + 1
    return {
        name[start:]: _state(info)
        for name, info in found.items()
        if info["type"] == "file" and name[start:] and not name.endswith("/")
    }


def object_state(url: str) -> State | None:
    """None if there is no such object."""
    with explained(url):
        system, path = _filesystem(url)
        system.invalidate_cache()
        try:
            info = system.info(path)
        except FileNotFoundError:
            return None
    return _state(info) if info["type"] == "file" else None


def _state(info: Mapping[str, Any]) -> State:
    return int(info["size"]), str(info.get("ETag") or info.get("etag") or "").encode()


def download(url: str, start: int | None = None, end: int | None = None) -> bytes:
    """Only an absent object is the data's fault."""
    for attempt in range(_TRIES):
        time.sleep(0.25 * (2**attempt - 1))
        try:
            system, path = _filesystem(url)
            return bytes(system.cat_file(path, start=start, end=end))  # `cat` would take brackets for a glob.
        except (FileNotFoundError, ImportError):
            raise
        except Exception as error:
            if getattr(error.__cause__, "response", {}).get("Error", {}).get("Code") == "InvalidObjectState":
                raise Unsupported("objects that are archived, as in Glacier. Restore them to check them") from None
            if isinstance(error, PermissionError):
                raise MachineFault(f"the store refused access ({error}); check the credentials") from None
            cause = str(error) or type(error).__name__
    raise MachineFault(f"the download failed {_TRIES} times: {cause}")


def _filesystem(url: str) -> tuple[Any, str]:
    """File systems are made where they are used, since they do not survive a fork."""
    import fsspec

    protocol, path = split_url(url)
    # To download in parts, s3fs would first ask for each object's size.
    return fsspec.filesystem(protocol, **{"max_concurrency": 1} if protocol in _S3 else {}), path


@contextmanager
def explained(url: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        is_s3 = split_url(url)[0] in _S3
        raise MachineFault(f"cannot open {url}: {install_hint('s3fs', 's3') if is_s3 else error}") from None
    except Unsupported:
        raise
    except FileNotFoundError as error:
        raise BadInput(f"cannot open {url}: {error}") from None
    except Exception as error:
        raise MachineFault(f"cannot open {url}: {error}") from None
