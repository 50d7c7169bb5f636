import pytest
from fixture_snapshots import DIRECTORY_NAMES, SNAPSHOT_DIRECTORY, get_snapshot_path, render_snapshot

HINT = "if the change is intended, run `python tests/support/fixture_snapshots.py` and review the diff"


@pytest.mark.parametrize("directory_name", DIRECTORY_NAMES)
def test_diagnostics_match_the_snapshot(directory_name):
    assert render_snapshot(directory_name) == get_snapshot_path(directory_name).read_text("utf-8"), HINT


def test_every_snapshot_has_a_fixture_directory():
    assert sorted(path.stem for path in SNAPSHOT_DIRECTORY.glob("*.txt")) == DIRECTORY_NAMES, HINT
