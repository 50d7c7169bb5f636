"""What the code of a file names, imports, defines and mutates, without parsing it.

Comments and string literals are ignored, but the expressions in f-strings and t-strings count as code. Each part is
computed on first use. The prefilter uses this module, so it must not import libcst.
"""

import re
from bisect import bisect_right
from collections import OrderedDict
from enum import Enum, auto
from functools import cached_property
from threading import Lock
from typing import NamedTuple

from flake8_stategraph.syntax.class_references import find_class_references
from flake8_stategraph.syntax.masking import WORD, find_names, mask_brackets, mask_literals
lazy from flake8_stategraph.syntax.assignments import AssignmentKind, iterate_targets

GROWING_METHODS = frozenset({"append", "extend", "insert", "add", "update", "setdefault", "appendleft"})
SHRINKING_METHODS = frozenset({"pop", "popitem", "remove", "discard", "clear", "popleft"}) | {
    f"{operation}_update" for operation in ("difference", "intersection", "symmetric_difference")
}
MUTATING_METHODS = GROWING_METHODS | SHRINKING_METHODS | {"sort", "reverse"}

_MAX_CACHED_CHARACTERS = 4_000_000
_ENTRY_OVERHEAD = 1_000  # in characters, so that the number of short texts is bounded too

# A pattern that starts with a literal is searched much faster, so each lookbehind follows its keyword.
_IMPORT = re.compile(rf"import(?<!{WORD}import)(?!{WORD})[ \t]*+(?:\(([^)]*+)|([^;\n]*+))")
_IMPORT_SOURCE = re.compile(r"[ \t]*+(?:lazy[ \t]++)?from([. \t]*+)(.*+)")
_OUTER_DECLARATION = re.compile(rf"(global(?<!{WORD}global)|nonlocal(?<!{WORD}nonlocal))[ \t]++([^;\n]*+)")
_MUTATING_CALL = re.compile(rf"(?<!{WORD})({WORD}++)\s*+\.\s*+(?:{'|'.join(sorted(MUTATING_METHODS))})\s*+\(")
_PARENTHESISED_OWNER = re.compile(rf"\((?<!{WORD}\()(?<![)\]]\()((?:{WORD}++|[\s.]++)++)\)(?=\s*+[.\[])")
_BLOCK = r"[^\n]*+(?:\n(?:(?P=indent)[ \t][^\n]*+|[ \t]*+(?=\n)))*+"
_CONSTRUCTOR = re.compile(rf"\n(?P<indent>[ \t]++)def[ \t]++__(?:post_)?init__(?!{WORD}){_BLOCK}")
_DEFINITION = re.compile(
    rf"\n(?P<indent>[ \t]*+)(?:async[ \t]++)?(?P<keyword>def|class)[ \t]++(?P<name>{WORD}++){_BLOCK}"
)
_FUNCTION = re.compile(
    rf"\n(?P<indent>[ \t]*+)(?:async[ \t]++)?def[ \t]++(?P<name>{WORD}++)(?P<signature>[^:\n]*+:){_BLOCK}"
)


class Import(NamedTuple):
    """`from ..module import member as alias`, where `level` counts the dots. A plain import has no `member`."""

    level: int
    module: str
    member: str
    alias: str


class MutatedNames(NamedTuple):
    """Names whose first value may not last. They include those in code that is never interpreted."""

    variables: frozenset[str]  # declared global or nonlocal
    attributes: frozenset[str]  # assigned or deleted outside a constructor
    containers: frozenset[str]  # variables and attributes that are mutated in place


class DefinitionKind(Enum):
    CLASS = auto()
    FUNCTION = auto()
    ASSIGNMENT = auto()


class TextIndex:
    def __init__(self, text: str) -> None:
        self._text = text
        self._has_names: dict[tuple[str, ...], bool] = {}

    def has_name(self, *names: str) -> bool:
        """Return whether any of `names` is a whole identifier or keyword in the code."""
        if names not in self._has_names:
            self._has_names[names] = any(
                name in self._text and re.search(rf"{name}(?<!{WORD}{name})(?!{WORD})", self._code) for name in names
            )
        return self._has_names[names]

    @cached_property
    def imports(self) -> list[Import]:
        """The entries of every import statement in any scope, in source order."""
        imports: list[Import] = []
        code = self._code if "import" in self._text else ""
        previous_end = 0
        for match in _IMPORT.finditer(code):
            line = code[previous_end : match.start()].rpartition("\n")[2]
            source = _IMPORT_SOURCE.match(line, max(line.rfind(";"), line.rfind(":")) + 1)
            level, module = (source[1].count("."), "".join(source[2].split())) if source else (0, "")
            previous_end = match.end()
            for entry in (match[1] or match[2] or "").split(","):
                words = entry.split()
                alias = words.pop() if len(words) > 2 and words[-2] == "as" else ""
                if name := "".join(words[:-1] if alias else words):
                    alias = alias or name
                    imports.append(Import(level, module, name, alias) if source else Import(0, name, "", alias))
        return imports

    @cached_property
    def mutated_names(self) -> MutatedNames:
        code, parenthesised_count = _PARENTHESISED_OWNER.subn(_remove_parentheses, self._code)
        outline = mask_brackets(code) if parenthesised_count else self._outline
        constructor_bounds = [offset for match in _CONSTRUCTOR.finditer(outline) for offset in match.span()]
        attributes, containers = set(), set(_MUTATING_CALL.findall(code))
        for target in iterate_targets(code, outline):
            if target.kind is AssignmentKind.DECLARATION:
                continue
            if target.is_subscripted or target.kind is AssignmentKind.AUGMENTED:
                containers.add(target.name)
            is_in_constructor = bisect_right(constructor_bounds, target.offset) % 2
            if target.is_attribute and not target.is_subscripted and not is_in_constructor:
                attributes.add(target.name)
        declared = find_names(" ".join(names for _, names in _OUTER_DECLARATION.findall(code)))
        return MutatedNames(declared, frozenset(attributes), frozenset(containers))

    def get_definition_kind(self, name: str) -> DefinitionKind | None:
        """Return how the module scope defines `name`, or None if it only imports it or does not define it.

        If there are several definitions, ASSIGNMENT takes precedence over CLASS, and CLASS over FUNCTION.
        """
        if "_definitions" not in self.__dict__ and name not in self._text:
            return None
        return self._definitions.get(name)

    @property
    def function_bodies(self) -> list[tuple[str, str]]:
        """The name and the body of each outermost function or method."""
        return [
            (match["name"], self._text[match.end("signature") - 1 : match.end() - 1])
            for match in _FUNCTION.finditer(self._outline)
        ]

    @cached_property
    def class_references(self) -> set[str]:
        """The dotted names in base classes and in indented annotations, including quoted ones."""
        return find_class_references("\n" + self._text, self._code) if "class" in self._text else set()

    @cached_property
    def _code(self) -> str:
        return mask_literals(f"\n{self._text}\n")  # patterns expect a line break at both ends of every line

    @cached_property
    def _outline(self) -> str:
        return mask_brackets(self._code)

    @cached_property
    def _definitions(self) -> dict[str, DefinitionKind]:
        kinds: dict[str, DefinitionKind] = {}

        def record_definition(match: re.Match[str]) -> str:
            if match["keyword"] == "class":
                kinds[match["name"]] = DefinitionKind.CLASS
            else:
                kinds.setdefault(match["name"], DefinitionKind.FUNCTION)
            return "\n".ljust(len(match[0]))

        module_scope = _DEFINITION.sub(record_definition, self._outline)
        for target in iterate_targets(self._code, module_scope):
            if not target.is_attribute and not target.is_subscripted and target.kind is not AssignmentKind.DELETION:
                kinds[target.name] = DefinitionKind.ASSIGNMENT
        for keyword, names in _OUTER_DECLARATION.findall(self._code) if "global" in self._text else ():
            if keyword == "global":
                kinds |= dict.fromkeys(find_names(names), DefinitionKind.ASSIGNMENT)
        return kinds


def _remove_parentheses(match: re.Match[str]) -> str:
    # Left-aligning the name keeps the indentation of a statement that starts with it.
    return "".join(match[1].split()).ljust(len(match[0]))


class _IndexCache:
    """Evicts the least recently used indexes once their texts exceed `_MAX_CACHED_CHARACTERS`."""

    def __init__(self) -> None:
        self._indexes: OrderedDict[str, TextIndex] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def get_index(self, text: str) -> TextIndex:
        with self._lock:
            if (index := self._indexes.get(text)) is not None:
                self._indexes.move_to_end(text)
                return index
            index = self._indexes[text] = TextIndex(text)
            self._size += len(text) + _ENTRY_OVERHEAD
            while self._size > _MAX_CACHED_CHARACTERS:
                self._size -= len(self._indexes.popitem(last=False)[0]) + _ENTRY_OVERHEAD
            return index


_cache = _IndexCache()


def get_text_index(text: str) -> TextIndex:
    """Return the index of `text`, whose lines end in `\\n`. Callers share it and must not mutate its results."""
    return _cache.get_index(text)
