import pytest

from survey.painted import scanned_visit


@pytest.fixture
def make_visit(tmp_path):
    """Makes a scanned visit from names and files."""
    return lambda files, **settings: scanned_visit(tmp_path / "visits", files, **settings)
