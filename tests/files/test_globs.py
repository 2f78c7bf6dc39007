"""Which paths a pattern matches."""

import pytest

from labelcheck.errors import BadInput
from labelcheck.files import globs
from labelcheck.files.globs import matcher


@pytest.mark.parametrize(
    ("pattern", "hits"),
    [
        ("a", "a/1.png a/b/2.png"),
        ("a/*.png", "a/1.png"),
        ("**/[12].png", "a/1.png a/b/2.png"),
        ("{a,ab}/?.*", "a/1.png ab/3.jpg"),
        ("[x]", "[x]/4.png"),
        ("/r/ab", "ab/3.jpg"),
    ],
)
def test_globs(pattern, hits):
    assert list(filter(matcher([pattern], "/r"), ["a/1.png", "a/b/2.png", "ab/3.jpg", "[x]/4.png"])) == hits.split()


def test_braces_that_give_too_many_choices_are_refused():
    with pytest.raises(BadInput, match="4,096 choices"):
        globs.matcher(["{1..99999999}"], "/data")
