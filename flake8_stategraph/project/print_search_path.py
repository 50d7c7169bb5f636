"""A script that prints an interpreter's module search path and version as JSON, without running its start-up hooks.

It runs under `-I -S` on the interpreter that the user names, so it uses only the standard library and old syntax.
`site.main` cannot be used: it executes `.pth` and `.start` files, `sitecustomize` and `usercustomize`.
"""

from __future__ import annotations

import json
import os
import site
import sys


def read_lines(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            return [line.strip() for line in file]
    except OSError:
        return []


def find_site_directories() -> list[str]:
    """Return the site directories in the order in which `site.main` adds them."""
    global_sites = [site.getusersitepackages(), *site.getsitepackages([sys.base_prefix, sys.base_exec_prefix])]
    # Before Python 3.14, `-S` leaves `sys.prefix` at the base installation.
    executable_directory = os.path.dirname(sys.executable)
    prefix = os.path.dirname(executable_directory)
    for directory in (executable_directory, prefix):
        path = os.path.join(directory, "pyvenv.cfg")
        if os.path.isfile(path):
            pairs = (line.lower().partition("=") for line in read_lines(path))
            options = {name.strip(): value.strip() for name, _, value in pairs}
            includes_global_sites = options.get("include-system-site-packages", "true") == "true"
            sys.prefix = prefix  # Debian's `getsitepackages` compares it with `sys.base_prefix`
            return site.getsitepackages([prefix]) + (global_sites if includes_global_sites else [])
    return global_sites


def read_pth_directories(site_directory: str) -> list[str]:
    return [
        os.path.normpath(os.path.join(site_directory, line))
        for name in sorted(os.listdir(site_directory))
        if name.endswith(".pth") and not name.startswith(".")
        for line in read_lines(os.path.join(site_directory, name))
        if line and not line.startswith(("#", "import ", "import\t"))
    ]


def main() -> None:
    search_path = list(sys.path)
    for directory in find_site_directories():
        if os.access(directory, os.R_OK):
            search_path += [directory, *filter(os.path.exists, read_pth_directories(directory))]
    print()  # a wrapper script may have left a line unterminated
    print(json.dumps([list(dict.fromkeys(search_path)), sys.version_info[:2]]))


if __name__ == "__main__":
    main()
