"""Locations in parsed files."""

from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from flake8_stategraph.diagnostics import Span, format_path
from flake8_stategraph.syntax.notebooks import format_line_label
from flake8_stategraph.syntax.trees import walk_tree

if TYPE_CHECKING:
    from flake8_stategraph.syntax.source import Source


class Location(NamedTuple):
    source: Source
    node: cst.CSTNode

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def is_in_stub(self) -> bool:
        return self.source.is_stub

    @property
    def span(self) -> Span:
        return self.source.get_span(self.node)

    @property
    def code(self) -> str:
        return self.source.module.code_for_node(self.node)

    @property
    def path_and_line(self) -> str:
        return (
            f"{format_path(self.source.path)}:{format_line_label(self.source.path, self.source.text, self.span.line)}"
        )

    @property
    def method_location(self) -> Location:
        """The method name if this is a chained call, whose own span starts at the start of the chain."""
        callee = self.node.func if isinstance(self.node, cst.Call) else None
        if isinstance(callee, cst.Attribute) and isinstance(callee.value, cst.Call):
            return Location(self.source, callee.attr)
        return self

    @property
    def short_source(self) -> str:
        """The code, truncated for a message."""
        code = " ".join(self.code.split())
        return code if len(code) <= 48 else code[:45] + "..."

    def contains(self, other: Location | None) -> bool:
        return (
            other is not None
            and other.source is self.source
            and any(node is other.node for node in walk_tree(self.node))
        )

    def narrow_to(self, inner: Location | None) -> Location:
        """Return `inner` if this location contains it, and otherwise this location."""
        return inner if inner and self.contains(inner) else self


class QuotedLocation(Location):
    """The location of every node inside a quoted annotation, since those nodes have no span in the file."""
