"""The format of the baseline file. Every released version must stay readable."""

import json
import os
from collections.abc import Mapping
from typing import NamedTuple

from flake8_stategraph.diagnostics import format_path
from flake8_stategraph.project.settings import SettingError
lazy from flake8_stategraph.frontends.atomic_write import replace_file

FORMAT_VERSION = 1


class BaselineError(SettingError):
    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"the baseline {format_path(path)} {problem}")


class Entry(NamedTuple):
    """One finding: its code and the fields of its Fingerprint. Equal findings have one entry each."""

    code: str
    scope: str
    expression: str
    statement: str


class Baseline(NamedTuple):
    entries: dict[str, list[Entry]]  # by the result of `format_entry_path`
    content: bytes | None  # None if the file does not exist


def format_entry_path(baseline_path: str, path: str) -> str:
    """Return `path` relative to the baseline's directory, so that it is the same in every checkout."""
    directory, name = os.path.split(path)
    real_path = os.path.join(os.path.realpath(directory), name)
    return os.path.relpath(real_path, os.path.realpath(os.path.dirname(baseline_path))).replace(os.sep, "/")


def read_baseline(path: str) -> Baseline:
    """Raises BaselineError."""
    if not os.path.exists(path):
        return Baseline({}, None)
    if not os.path.isfile(path):
        raise BaselineError(path, "is not a regular file")
    try:
        with open(path, "rb") as file:
            content = file.read()
        return Baseline(_parse_document(path, json.loads(content, object_pairs_hook=_create_object)), content)
    except OSError as error:
        raise BaselineError(path, f"cannot be read ({error.strerror})") from None
    except (ValueError, RecursionError) as error:
        remedy = "restore it or resolve its merge conflict, or delete it and run `stategraph check --update-baseline`"
        raise BaselineError(path, f"is damaged ({error}); {remedy}") from None


def write_baseline(path: str, old_content: bytes | None, entries: Mapping[str, list[Entry]]) -> None:
    """Write one line for each entry, so that git merges them separately. Raises BaselineError."""
    blocks = (
        f"\n    {json.dumps(name)}: ["
        + ",".join(f"\n      {json.dumps(entry._asdict())}" for entry in sorted(entries[name]))
        + "\n    ]"
        for name in sorted(entries)
        if entries[name]
    )
    content = f'{{\n  "version": {FORMAT_VERSION},\n  "files": {{{",".join(blocks)}\n  }}\n}}\n'.encode()
    if old_content and b"\r\n" in old_content:
        content = content.replace(b"\n", b"\r\n")
    try:
        if content != old_content:
            replace_file(path, old_content, content)
    except OSError as error:
        raise BaselineError(path, f"was not written: {error.strerror or error}") from None


def _create_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A merge can repeat a file's key, and `json` would discard the entries of the first."""
    fields: dict[str, object] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"the key {name!r} is repeated")
        fields[name] = value
    return fields


def _parse_document(path: str, document: object) -> dict[str, list[Entry]]:
    match document:
        case {"version": int(version)} if version > FORMAT_VERSION:
            problem = f"has format version {version}, but this release reads only version {FORMAT_VERSION}"
            raise BaselineError(path, f"{problem}; upgrade flake8-stategraph")
        case {"version": 1, "files": dict(files), **other_fields} if not other_fields:
            return {name: _parse_entries(name, entries) for name, entries in files.items()}
    raise ValueError('it must be an object with only "version" and "files"')


def _parse_entries(name: str, entries: object) -> list[Entry]:
    def is_entry(fields: object) -> bool:
        types = {key: type(value) for key, value in fields.items()} if isinstance(fields, dict) else None
        return types == dict.fromkeys(Entry._fields, str)

    if not isinstance(entries, list) or not all(map(is_entry, entries)):
        raise ValueError(f"{name!r} must have a list of objects with the strings {', '.join(Entry._fields)}")
    return [Entry(**fields) for fields in entries]
