"""Finds the functions and classes whose graph depends on what their caller passes, so that those calls are followed."""

import re
from functools import lru_cache

from flake8_stategraph.plugins.registry import PLUGIN
lazy from flake8_stategraph.project.definitions import DefinitionFinder
lazy from flake8_stategraph.project.modules import ModuleResolver
lazy from flake8_stategraph.syntax.masking import mask_brackets, mask_literals
lazy from flake8_stategraph.syntax.text_index import get_text_index

_SETUP_NAMES = PLUGIN.keywords.setup_names
_PART_PARAMETERS = r"[(,]\s*(?:\w*tools|\w*middlewares?|state_schema)\s*[,:=)]"
_AGENT_FACTORIES = PLUGIN.keywords.factories - _SETUP_NAMES
_TOP_LEVEL_DEFINITION = r"\n(?:async[ \t]+def|def|class)[ \t]+(\w+).*(?:\n(?:[ \t)].*|(?=\n)))*"


def has_setup_name(text: str) -> bool:
    return any(name in text for name in _SETUP_NAMES | _AGENT_FACTORIES)


@lru_cache(64)
def find_defined_factories(text: str) -> frozenset[str]:
    """Return the module-level functions and classes that pass a parameter to wiring, directly or through another."""
    if not has_setup_name(text):
        return frozenset()
    lines = (line.rstrip() for line in mask_literals(f"\n{text}\n").split("\n"))  # comments have become spaces
    definitions = [(match[1], match[0]) for match in re.finditer(_TOP_LEVEL_DEFINITION, "\n".join(lines))]
    direct = {name for name, code in definitions if _forwards_parameter(code, _SETUP_NAMES) or _forwards_parts(code)}
    return frozenset(direct | {name for name, code in definitions if _forwards_parameter(code, frozenset(direct))})


def find_imported_factories(resolver: ModuleResolver, finder: DefinitionFinder, text: str) -> frozenset[str]:
    """Return the names by which `text`, the root file of `resolver`, can call a factory of another project file."""
    index, names = get_text_index(text), set[str]()

    def find_factories(path: str | None) -> frozenset[str]:
        return find_defined_factories(resolver.file_system.read_text(path) or "") if path else frozenset()

    for entry in index.imports:
        if (module := resolver.resolve_in_project(resolver.root_path, entry.level, entry.module, entry.member)) is None:
            continue
        if entry.member in ("", "*"):
            names |= find_factories(module.file)
        elif submodule := resolver.resolve_submodule(module, entry.member):
            names |= find_factories(submodule.file)
        elif entry.member in find_factories(module.file) or (
            module.directory  # a package may re-export it
            and any(
                name in find_factories(path)
                for path, name, _ in finder.find_definitions(resolver, module, entry.member)
            )
        ):
            names.add(entry.alias)
    return frozenset(filter(index.has_name, names))


def _forwards_parts(code: str) -> bool:
    """Return whether the function `code` creates an agent, and has a parameter for its tools, middleware or state."""
    signature, _, body = code.partition(":\n")
    return any(f"{name}(" in body for name in _AGENT_FACTORIES) and bool(re.search(_PART_PARAMETERS, signature))


def _forwards_parameter(code: str, callee_names: frozenset[str]) -> bool:
    """Return whether a parameter of the definition `code` is the receiver, an argument or the loop of a callee."""
    if not any(name in code for name in callee_names):
        return False
    callee = rf"(?:{'|'.join(sorted(callee_names))})\s*\("
    header, *functions = re.split(r"\bdef\s", code)
    parameters, used_names = set(re.findall(r"(\w+)\s*:", header)), set()  # the fields of a dataclass
    for index, function in enumerate(functions):
        signature, _, body = function.partition(":\n")
        has_call = re.search(callee, body)
        if has_call or index == 0 or signature.startswith("__init__"):
            parameters.update(_find_parameters(signature))
        for parts in (
            re.findall(rf"{callee}([^()]*)|\b(\w+)\.(?={callee})|\bfor\s.*\sin\s(.*)", body) if has_call else ()
        ):
            used_names.update(re.findall(r"\w+", " ".join(parts)))
    return bool(used_names & parameters - {"self", "cls"})


def _find_parameters(signature: str) -> list[str]:
    parameters = mask_brackets(signature.partition("(")[2].partition("->")[0])
    return re.findall(r"(?:^|,)[\s*]*(\w+)", parameters)
