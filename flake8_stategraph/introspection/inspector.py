"""Inspects an imported object with the real LangGraph, in a child process."""

import json
import os
import sys
from typing import Any
lazy import subprocess
lazy import tempfile

from flake8_stategraph.project.cache import Cache
from flake8_stategraph.project.files import FileSystem
from flake8_stategraph.project.modules import ModuleResolver

TIMEOUT_SECONDS = 10
# Importing these starts a program.
_PROGRAM_MODULES = frozenset({"__main__", "antigravity", "idlelib", "this", "turtledemo"})


class RuntimeInspector:
    """Runs and memoises the queries for the analysis of one file."""

    def __init__(self, resolver: ModuleResolver, cache: Cache, failed_queries: set[object]) -> None:
        """`failed_queries` is shared by the files of one run; a query in it is not retried."""
        self._resolver = resolver
        self._cache = cache
        self._failed_queries = failed_queries
        self._results: dict[object, dict[str, Any] | None] = {}
        self.is_cacheable = True  # no query timed out or crashed

    def inspect_object(self, name: str, role: str, project_root: str | None) -> dict[str, Any] | None:
        """Inspect the object with the dotted `name`; `project_root` is its import root if it is project code."""
        runtime = self._resolver.settings.runtime or "installed"
        if runtime == "off" or (project_root and runtime != "all") or not _PROGRAM_MODULES.isdisjoint(name.split(".")):
            return None
        installation = self._resolver.environment.find_runnable_installation()
        if installation is None or installation.python is None:
            return None
        sites = installation.site_directories
        if not (project_root or self._has_project_copy(sites, name.partition(".")[0])):
            return None
        roots = (project_root, *self._resolver.get_import_roots(self._resolver.root_path)) if project_root else ()
        query = (installation.python, name, role, runtime, roots)
        if query not in self._results:
            request = {"name": name, "role": role, "roots": roots, "sites": sites, "is_restricted": runtime != "all"}
            self._results[query] = self._run_query(installation.python, query, request)
        return self._results[query]

    def _has_project_copy(self, sites: list[str], package: str) -> bool:
        """Return whether the child's `sites` have the same copy of `package` that the project uses."""
        return package in sys.stdlib_module_names or self._resolver.environment.find_site(package) in sites

    def _run_query(self, python: str, query: object, request: dict[str, Any]) -> dict[str, Any] | None:
        file_system = self._resolver.file_system
        # The import may have read any module or data file of any distribution.
        version = repr([file_system.get_distribution_stamp(site) for site in request["sites"]])
        reply = self._cache.load(query, version, file_system)
        if reply is None:
            reply = None if query in self._failed_queries else _run_child(python, request)
            if reply is None or (request["roots"] and reply["result"] is None):
                self._failed_queries.add(query)
                self.is_cacheable = False
                return None
            dependencies = FileSystem()
            for path in reply["files"]:
                dependencies.read_text(path)
                file_system.read_text(path)
            self._cache.store(query, version, dependencies, reply)
        result: dict[str, Any] | None = reply["result"]
        return result


def _run_child(python: str, request: dict[str, Any]) -> dict[str, Any] | None:
    script = os.path.join(os.path.dirname(__file__), "child.py")
    # -I excludes the working directory and PYTHONPATH; -S excludes .pth files, and therefore editable installs.
    # -B leaves no bytecode in the project.
    flags = ["-I", "-S" if request["is_restricted"] else "-B"]
    null_device = subprocess.DEVNULL
    try:
        # The child exits when this process closes the pipe, which also happens if this process is killed.
        read_descriptor, write_descriptor = os.pipe()
        with (
            open(read_descriptor, "rb") as pipe,
            open(write_descriptor, "wb"),
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        ):
            reply_path = os.path.join(directory, "reply.json")
            command = [python, *flags, script, json.dumps(request), reply_path]
            subprocess.run(
                command, cwd=directory, stdin=pipe, stdout=null_device, stderr=null_device, timeout=TIMEOUT_SECONDS
            )
            with open(reply_path, encoding="ascii") as file:
                reply: dict[str, Any] = json.load(file)
            return reply
    except OSError, ValueError, subprocess.TimeoutExpired:
        return None
