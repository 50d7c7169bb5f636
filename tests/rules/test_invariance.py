"""Changes that keep a program's behaviour must keep its diagnostics."""

import contextlib
import re
from pathlib import Path

import pytest
import source_transforms
from support import ALL_FIXTURES, check_file

TRANSFORMS = [
    source_transforms.add_comments,
    source_transforms.add_unused_string,
    source_transforms.add_docstrings,
    source_transforms.add_padding,
    source_transforms.rename_identifiers,
]


def read_files(fixture):
    return {path.relative_to(fixture.entry_path.parent): path.read_text("utf-8") for path in fixture.files}


def collect_diagnostics(files, directory, new_names):
    """Check `files` in `directory`, and undo inserted lines and the renaming by `new_names` in the result."""
    old_names = {new: old for old, new in new_names.items()}

    def normalize_span(path, span):
        lines = Path(path).read_text("utf-8").split("\n")
        start, end = (
            sum(source_transforms.INSERTED_MARKER not in line for line in lines[:number])
            for number in (span.line, span.end_line)
        )
        return start, span.column, end, span.end_column

    def normalize_message(message):
        message = re.sub(r"(\.py:|line )\d+", r"\1N", message)
        return re.sub(r"\w+", lambda word: old_names.get(word[0], word[0]), message)

    for path, text in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(text, "utf-8")
    with contextlib.chdir(directory):
        return sorted(
            (
                path.as_posix(),
                normalize_span(path, diagnostic.span),
                diagnostic.code,
                diagnostic.raises,
                normalize_message(diagnostic.message),
                [(Path(each.path).name, normalize_span(each.path, each.span)) for each in diagnostic.related],
            )
            for path in files
            for diagnostic in check_file(path)
        )


@pytest.mark.parametrize("fixture", ALL_FIXTURES, ids=str)
def test_diagnostics_are_invariant(fixture, tmp_path, monkeypatch):
    # One test for all variants, so that the original is checked once.
    files = read_files(fixture)
    new_names = source_transforms.get_new_names(files)
    expected = collect_diagnostics(files, tmp_path / "original", new_names)
    actual = {
        transform.__name__: collect_diagnostics(transform(files), tmp_path / transform.__name__, new_names)
        for transform in TRANSFORMS
    }
    monkeypatch.setenv("STATEGRAPH_NO_PREFILTER", "1")
    actual["no_prefilter"] = collect_diagnostics(files, tmp_path / "no_prefilter", new_names)
    assert {name: diagnostics for name, diagnostics in actual.items() if diagnostics != expected} == {}, expected


@pytest.mark.parametrize("transform", TRANSFORMS, ids=lambda transform: transform.__name__)
def test_transform_changes_most_fixtures(transform):
    sample = [read_files(fixture) for fixture in ALL_FIXTURES[::10]]
    assert sum(transform(files) != files for files in sample) > 0.9 * len(sample)
