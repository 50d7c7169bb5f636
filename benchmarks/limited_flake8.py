"""flake8 with only the checkers that ENABLED_PLUGINS names. Its workers import this file, and so are limited too."""

import os
import sys

from flake8.main.cli import main
from flake8.plugins import finder

find_all_plugins, enabled_packages = finder.find_plugins, os.environ["ENABLED_PLUGINS"].split(",")
finder.find_plugins = lambda *arguments: [
    plugin
    for plugin in find_all_plugins(*arguments)
    if plugin.package in enabled_packages or plugin.entry_point.group == "flake8.report"
]

if __name__ == "__main__":
    sys.exit(main())
