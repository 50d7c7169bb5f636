"""`--update-baseline`. An entry is removed only if the run proves that its finding is gone."""

import os
from collections import Counter, defaultdict

from flake8_stategraph.diagnostics import format_path
from flake8_stategraph.engine.project import Project
from flake8_stategraph.frontends.baseline.fingerprints import is_valid_python
from flake8_stategraph.frontends.baseline.matching import Fault, Section, find_new_faults
from flake8_stategraph.frontends.baseline.storage import Entry, read_baseline, write_baseline
from flake8_stategraph.frontends.documents import Document
from flake8_stategraph.frontends.selection import Selection
from flake8_stategraph.frontends.text_formats import format_count
from flake8_stategraph.project.settings import SettingError


class BaselineUpdate:
    """Reads the baselines before the check, so that a damaged one fails early. Raises SettingError."""

    def __init__(self, selection: Selection, paths: list[str], directories: list[str]) -> None:
        """`paths` are the files of the run, and `directories` are those named on the command line."""
        self._selection = selection
        self._directories = directories
        self._checked_paths = {section: path for path in paths if (section := selection.baselines.find_section(path))}
        sections = [
            *self._checked_paths,
            *(selection.baselines.find_section(os.path.join(each, "_")) for each in directories),
        ]
        baseline_paths = sorted({section.baseline_path for section in sections if section})
        if not baseline_paths:
            raise SettingError("--update-baseline needs a file: pass --baseline, or set baseline in [tool.stategraph]")
        self._baselines = {path: read_baseline(path) for path in baseline_paths}

    def write_baselines(self, documents: list[Document], project: Project) -> list[str]:
        """Record the unfiltered `documents` of the run, and return the messages for the user."""
        faults = self._collect_faults(documents)
        unchecked_path = self._find_unchecked_path(documents, project)
        messages = []
        for path, (old_entries, old_content) in self._baselines.items():
            entries = dict(old_entries)
            if unchecked_path is None:
                entries = {name: self._find_retained_entries(Section(path, name), entries[name]) for name in entries}
            for (baseline_path, name), found in faults.items():
                if baseline_path == path:
                    retained = entries.get(name, [])
                    entries[name] = [*retained, *(fault.entry for fault in find_new_faults(list(found), retained))]
            write_baseline(path, old_content, entries)
            messages.append(_format_summary(path, old_entries, entries))
        if unchecked_path and any(baseline.entries for baseline in self._baselines.values()):
            cause = f"{format_path(unchecked_path)} cannot be analysed"
            messages.append(f"No entry was removed, because {cause}; correct or exclude it.")
        return messages

    def _find_unchecked_path(self, documents: list[Document], project: Project) -> str | None:
        """Return a file whose failure may hide findings, in itself or in any other file."""
        if failed_path := next((path for path, _, found in documents if found[0].code == "SG001"), None):
            return failed_path
        # An invalid file of nodes or reducers gets no SG001; its definitions are unknown.
        used_paths = filter(project.find_roots, self._checked_paths.values())
        return next((path for path in used_paths if not is_valid_python(project.snapshot.read_source(path))), None)

    def _collect_faults(self, documents: list[Document]) -> dict[Section, dict[Fault, None]]:
        faults_by_section: dict[Section, dict[Fault, None]] = defaultdict(dict)
        for path, text, diagnostics in documents:
            selected = self._selection.select_diagnostics(path, text, diagnostics)
            for faults in self._selection.baselines.find_faults(path, text, selected):
                for fault in faults:
                    faults_by_section[fault.section][fault] = None
        for baseline_path, _ in faults_by_section:
            if baseline_path not in self._baselines:  # it belongs to a faulty file outside the run
                self._baselines[baseline_path] = read_baseline(baseline_path)
        return faults_by_section

    def _find_retained_entries(self, section: Section, entries: list[Entry]) -> list[Entry]:
        """Return the `entries` of `section` that this run did not check again."""
        if path := self._checked_paths.get(section):
            codes = self._selection.configuration.get_enabled_codes(path)
            return [entry for entry in entries if entry.code not in codes]
        return [] if self._is_deleted(section) else entries

    def _is_deleted(self, section: Section) -> bool:
        base_directory = os.path.realpath(os.path.dirname(section.baseline_path))
        path = os.path.normpath(os.path.join(base_directory, section.name))
        prefixes = tuple(os.path.join(os.path.realpath(directory), "") for directory in self._directories)
        return path.startswith(prefixes) and not os.path.lexists(path)


def _format_summary(path: str, old_entries: dict[str, list[Entry]], new_entries: dict[str, list[Entry]]) -> str:
    old_counts, new_counts = (
        Counter((name, entry._replace(statement="")) for name in entries for entry in entries[name])
        for entries in (old_entries, new_entries)
    )
    changes = f"{(new_counts - old_counts).total()} added, {(old_counts - new_counts).total()} removed"
    return f"{format_path(path)} has {format_count(new_counts.total(), 'finding')}: {changes}."
