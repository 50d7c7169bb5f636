"""Machine-readable output formats: `json`, `github`, `gitlab` and `sarif`."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from flake8_stategraph import __version__
from flake8_stategraph.diagnostics import Diagnostic, Fix, Span, format_path
from flake8_stategraph.frontends.documents import Document, open_document
from flake8_stategraph.frontends.text_formats import get_available_fix
from flake8_stategraph.project.discovery import find_repository_root
from flake8_stategraph.syntax.notebooks import format_line_label, is_notebook, locate_cell_line
lazy from flake8_stategraph.frontends.baseline.fingerprints import compute_digest, compute_fingerprint
lazy from flake8_stategraph.frontends.rule_documentation import format_rule_page, get_rule_summary
lazy from flake8_stategraph.rules.registry import RULES
lazy from flake8_stategraph.rules.rule import FailureMode


def format_json(documents: list[Document]) -> Iterator[str]:
    def serialize_location(document: Document, span: Span) -> dict[str, Any]:
        cell, line = locate_cell_line(document.text, span.line) if is_notebook(document.path) else (None, span.line)
        end_fields = {"end_line": span.end_line - span.line + line, "end_column": span.end_column + 1}
        return {"path": format_path(document.path), "cell": cell, "line": line, "column": span.column + 1, **end_fields}

    diagnostics = [
        {
            "code": diagnostic.code,
            "severity": _get_severity(diagnostic),
            "message": diagnostic.message,
            **serialize_location(document, diagnostic.span),
            "related": [
                {"note": note, **serialize_location(_get_related_document(document, path), span)}
                for path, span, note in diagnostic.related
            ],
            "fix": _serialize_fix(get_available_fix(document, diagnostic)),
        }
        for document in documents
        for diagnostic in document.diagnostics
    ]
    yield json.dumps(diagnostics, indent=2)


def _serialize_fix(fix: Fix | None) -> dict[str, str] | None:
    return {"title": fix.title, "applicability": "safe" if fix.is_safe else "unsafe"} if fix else None


def format_github(documents: list[Document]) -> Iterator[str]:
    for document in documents:
        for diagnostic in document.diagnostics:
            span = diagnostic.span
            properties: dict[str, object] = {"title": diagnostic.code, "file": _format_repository_path(document.path)}
            if not is_notebook(document.path):
                properties |= {"line": span.line, "endLine": span.end_line}
                if span.line == span.end_line:  # GitHub rejects columns in a multiline span
                    properties |= {"col": span.column + 1, "endColumn": max(span.end_column, span.column + 1)}
            property_list = ",".join(
                f"{name}={_escape_workflow_command(str(value), '%:,')}" for name, value in properties.items()
            )
            message = _escape_workflow_command(_prefix_cell_label(document, span, diagnostic.message), "%")
            yield f"::{_get_severity(diagnostic)} {property_list}::{message}"


def format_gitlab(documents: list[Document]) -> Iterator[str]:
    """GitLab compares branches by fingerprint, so one must survive moved lines, and merges issues that share one."""
    issues = []
    for document in documents:
        path, occurrences = _format_repository_path(document.path), Counter[object]()
        for diagnostic in document.diagnostics:
            span = diagnostic.span
            scope, expression, _ = compute_fingerprint(document.text, span)
            occurrences[key := (path, diagnostic.code, scope, expression)] += 1
            lines = {"begin": 1} if is_notebook(path) else {"begin": span.line, "end": span.end_line}
            issues.append(
                {
                    "description": f"{diagnostic.code} {_prefix_cell_label(document, span, diagnostic.message)}",
                    "check_name": diagnostic.code,
                    "fingerprint": compute_digest(json.dumps([*key, occurrences[key]])),
                    "severity": "major" if diagnostic.raises else "minor",
                    "location": {"path": path, "lines": lines},
                }
            )
    yield json.dumps(issues, indent=2)


def format_sarif(documents: list[Document]) -> Iterator[str]:
    rules = [
        {
            "id": rule.code,
            "name": rule.name,
            "shortDescription": {"text": get_rule_summary(rule)},
            "fullDescription": {"text": get_rule_summary(rule)},
            "help": {"text": format_rule_page(rule), "markdown": format_rule_page(rule)},
            "defaultConfiguration": {"level": "warning" if rule.failure_mode is FailureMode.SILENT else "error"},
        }
        for rule in RULES
    ]
    codes = [rule.code for rule in RULES]
    results = [
        {
            "ruleId": diagnostic.code,
            "ruleIndex": codes.index(diagnostic.code),
            "level": _get_severity(diagnostic),
            "message": _create_sarif_message(_prefix_cell_label(document, diagnostic.span, diagnostic.message)),
            "locations": [_create_sarif_location(document.path, diagnostic.span)],
            "relatedLocations": [
                {
                    "id": number,
                    "message": _create_sarif_message(
                        _prefix_cell_label(_get_related_document(document, path), span, note)
                    ),
                }
                | _create_sarif_location(path, span)
                for number, (path, span, note) in enumerate(diagnostic.related, 1)
            ],
        }
        for document in documents
        for diagnostic in document.diagnostics
    ]
    run = {
        "tool": {"driver": {"name": "flake8-stategraph", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _create_sarif_message(text: str) -> dict[str, str]:
    """In a SARIF message, `[text](target)` is a link."""
    return {"text": text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]") if "](" in text else text}


def _create_sarif_location(path: str, span: Span) -> dict[str, Any]:
    name = _format_repository_path(path)
    uri = Path(path).as_uri() if os.path.isabs(name) else quote(os.fsencode(name))
    region = {"startLine": span.line, "startColumn": span.column + 1, "endLine": span.end_line}
    region = {"startLine": 1} if is_notebook(path) else region | {"endColumn": span.end_column + 1}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _format_repository_path(path: str) -> str:
    directory, name = os.path.split(path)
    prefix = _find_repository_prefix(directory)
    return format_path(path) if prefix is None else prefix + name


@cache
def _find_repository_prefix(directory: str) -> str | None:
    """Return `directory` relative to the working directory's repository or else to its own, with a final slash."""
    prefix = os.path.join(os.path.realpath(directory), "")
    for root in filter(None, map(find_repository_root, (os.getcwd(), directory))):
        if prefix.startswith(root_prefix := os.path.join(root, "")):
            return prefix.removeprefix(root_prefix).replace(os.sep, "/")
    return None


def _get_related_document(document: Document, path: str) -> Document:
    """Only a notebook's locations need its text."""
    if path == document.path:
        return document
    return open_document(path) if is_notebook(path) else Document(path, "", [])


def _prefix_cell_label(document: Document, span: Span, message: str) -> str:
    """These formats can only point at lines of the file, which in a notebook are JSON."""
    return (
        f"{format_line_label(document.path, document.text, span.line)}: {message}"
        if is_notebook(document.path)
        else message
    )


def _get_severity(diagnostic: Diagnostic) -> str:
    return "error" if diagnostic.raises else "warning"


def _escape_workflow_command(text: str, special_characters: str) -> str:
    escaped = "".join(quote(char, safe="") if char in special_characters or char in "\r\n" else char for char in text)
    return escaped.replace("##[", "## [")  # the runner also executes this legacy command syntax, anywhere in a line
