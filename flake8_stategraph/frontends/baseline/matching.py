"""Matches findings with the entries of baselines.

An entry belongs to the file of the faulty expression, so it matches wherever a run places the finding.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from flake8_stategraph.diagnostics import Diagnostic, FileSpan
from flake8_stategraph.engine.sources import read_source
from flake8_stategraph.frontends.baseline.fingerprints import Fingerprint, compute_fingerprint
from flake8_stategraph.frontends.baseline.storage import BaselineError, Entry, format_entry_path, read_baseline
from flake8_stategraph.frontends.report_settings import Configuration
from flake8_stategraph.project.environment import is_installed

# An equal statement is matched first, so that of two equal expressions the new one is reported.
_MATCH_KEYS: tuple[Callable[[Entry], object], ...] = (
    lambda entry: entry,
    lambda entry: (entry.code, entry.scope, entry.expression),
)


class Section(NamedTuple):
    """The part of one baseline that holds the entries of one file."""

    baseline_path: str
    name: str


class Fault(NamedTuple):
    section: Section
    location: FileSpan
    entry: Entry


class BaselineMatcher:
    """Reads each baseline once. The methods raise SettingError."""

    def __init__(self, configuration: Configuration, unsaved_texts: Mapping[str, str]) -> None:
        self._configuration = configuration
        self._unsaved_texts = unsaved_texts
        self._entries_by_baseline: dict[str, dict[str, list[Entry]]] = {}

    def load_entries(self, baseline_path: str) -> dict[str, list[Entry]]:
        if baseline_path not in self._entries_by_baseline:
            baseline = read_baseline(baseline_path)
            if baseline.content is None:
                raise BaselineError(baseline_path, "does not exist; `stategraph check --update-baseline` creates it")
            self._entries_by_baseline[baseline_path] = baseline.entries
        return self._entries_by_baseline[baseline_path]

    def find_new_diagnostics(self, path: str, text: str, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        faults_by_diagnostic = self.find_faults(path, text, diagnostics)
        faults_by_section: dict[Section, dict[Fault, None]] = {}
        for faults in faults_by_diagnostic:
            for fault in faults:
                faults_by_section.setdefault(fault.section, {})[fault] = None
        new_faults = {
            fault
            for (baseline_path, name), faults in faults_by_section.items()
            for fault in find_new_faults(list(faults), self.load_entries(baseline_path).get(name, []))
        }
        return [
            diagnostic
            for diagnostic, faults in zip(diagnostics, faults_by_diagnostic, strict=True)
            if not faults or not new_faults.isdisjoint(faults)
        ]

    def find_faults(self, path: str, text: str, diagnostics: list[Diagnostic]) -> list[list[Fault]]:
        """Return the faults of each of the `diagnostics` of `path`. It has none if no baseline can hold them."""
        texts = {path: text}

        def create_fault(code: str, location: FileSpan) -> Fault | None:
            if (section := self.find_section(location.path)) is None:
                return None
            if location.path not in texts:
                texts[location.path] = self._unsaved_texts.get(location.path) or read_source(location.path)[0]
            # SG001 is about the whole file.
            fingerprint = Fingerprint() if code == "SG001" else compute_fingerprint(texts[location.path], location.span)
            return Fault(section, location, Entry(code, *fingerprint))

        def create_faults(diagnostic: Diagnostic) -> list[Fault]:
            # The path of an installed file differs between machines.
            faults = [
                None if is_installed(origin.path) else create_fault(diagnostic.code, origin)
                for origin in diagnostic.origins
            ]
            if not faults or not all(faults):
                faults = [create_fault(diagnostic.code, FileSpan(path, diagnostic.span))]
            return list(filter(None, faults))

        return [[] if diagnostic.is_internal_error else create_faults(diagnostic) for diagnostic in diagnostics]

    def find_section(self, path: str) -> Section | None:
        baseline_path = self._configuration.get_baseline_path(path)
        return Section(baseline_path, format_entry_path(baseline_path, path)) if baseline_path else None


def find_new_faults(faults: list[Fault], entries: list[Entry]) -> list[Fault]:
    """Return the `faults` of one file that remain after each of `entries` has matched at most one."""
    # Text that is being edited may be invalid, and then only the codes can be compared.
    is_unparsable = not any(fault.entry.statement for fault in faults)
    for get_key in [lambda entry: entry.code] if is_unparsable else _MATCH_KEYS:
        counts = Counter(map(get_key, entries))
        unmatched_faults = []
        for fault in faults:
            counts[key := get_key(fault.entry)] -= 1
            if counts[key] < 0:
                unmatched_faults.append(fault)
        entries = list((Counter(entries) - Counter(fault.entry for fault in faults)).elements())
        faults = unmatched_faults
    return faults
