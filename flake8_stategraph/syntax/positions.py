"""Computes the spans of nodes on demand, one top-level statement at a time."""

from functools import cached_property
from typing import Any

import libcst as cst
from libcst.metadata.position_provider import PositionProvider
from libcst.metadata.wrapper import MetadataWrapper

from flake8_stategraph.diagnostics import Span
from flake8_stategraph.syntax.trees import walk_tree


class _PositionWrapper(MetadataWrapper):
    def visit_batched(self, *args: Any, **kwargs: Any) -> cst.CSTNode:
        """Positions need no visitor, but `resolve` would still walk the tree, at half of the whole cost."""
        return self.module


class Positions:
    def __init__(self, module: cst.Module, line_offset: int = 0) -> None:
        self._module = module
        self._line_offset = line_offset
        self._line_offsets: list[int] = []  # the number of lines before each statement; grows on demand
        self._spans: dict[cst.CSTNode, Span] = {}

    def __contains__(self, node: cst.CSTNode) -> bool:
        return node in self._statement_indexes

    def get_span(self, node: cst.CSTNode) -> Span:
        if node not in self._spans:
            index, offsets = self._statement_indexes[node], self._line_offsets
            if not offsets:
                offsets.append(self._line_offset + sum(self._count_lines(line) for line in self._module.header))
            while len(offsets) <= index:
                offsets.append(offsets[-1] + self._count_lines(self._module.body[len(offsets) - 1]))
            self._compute_spans(index)
        return self._spans[node]

    @cached_property
    def _statement_indexes(self) -> dict[cst.CSTNode, int]:
        return {node: index for index, statement in enumerate(self._module.body) for node in walk_tree(statement)}

    def _count_lines(self, node: cst.CSTNode) -> int:
        return self._module.code_for_node(node).count("\n")

    def _compute_spans(self, index: int) -> None:
        statement, offset = self._module.body[index], self._line_offsets[index]
        single_statement = self._module.with_changes(body=[statement], header=(), footer=())
        ranges = _PositionWrapper(single_statement, unsafe_skip_copy=True).resolve(PositionProvider)
        for node in walk_tree(statement):
            if (code_range := ranges.get(node)) is not None:
                start, end = code_range.start, code_range.end
                self._spans[node] = Span(start.line + offset, start.column, end.line + offset, end.column)
