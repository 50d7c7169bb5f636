"""A file holds graph code but could not be checked.

The message gives the cause: the file cannot be decoded or parsed, it passes a stated limit, a setting in
pyproject.toml is wrong, or the checker has a bug. Other files are still checked.
"""

from flake8_stategraph.rules.rule import FailureMode, Rule

RULE = Rule("SG001", "not-checked", __doc__, FailureMode.SILENT)
