"""Where a file spells a key."""

import libcst as cst

from flake8_stategraph.syntax.source import Source
from flake8_stategraph.syntax.trees import get_dotted_name


def is_only_read_by_subscript(source: Source, key: str) -> bool:
    """Return whether `source` reads `state[key]`, and spells `key` in no other string or keyword argument."""
    subscripts: list[cst.Subscript] = []
    mentions: set[cst.CSTNode] = set()
    targets: set[cst.CSTNode] = set()
    for node in source.walk_nodes() if key in source.text else ():
        match node:
            case cst.Subscript() if get_dotted_name(node.value).rpartition(".")[2] == "state":
                subscripts.append(node)
            case cst.SimpleString(raw_value=name) | cst.Arg(keyword=cst.Name(value=name)) if name == key:
                mentions.add(node)
            case cst.AssignTarget():
                targets.add(node.target)
    indexes = (node.slice[0].slice for node in subscripts if node not in targets)
    return bool(mentions) and mentions <= {index.value for index in indexes if isinstance(index, cst.Index)}
