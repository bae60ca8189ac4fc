import pytest

import graphplan as gp


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read that file."""

    def read(name, contents, **options):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return gp.read(path, **options)

    return read


@pytest.fixture
def refusal(read):
    """The message with which a file is refused, which must name the file."""

    def refusal(name, contents, kind=gp.InvalidModelError, **options):
        with pytest.raises(kind) as caught:
            read(name, contents, **options)
        assert name in str(caught.value)
        return str(caught.value)

    return refusal
