"""Generated applications of any size."""

from pathlib import Path

_IMPORTS = (
    "import operator\nfrom typing import Annotated, TypedDict\n\nfrom langgraph.graph import END, START, StateGraph\n"
)
_NODE = '''

def step{n}(state: State):
    """Adds a note, unless there is nothing to say."""
    text = state["key{key}"].strip()
    if not text:
        return {{}}
    words = [word for word in text.split() if len(word) > {n}]
    return {{"notes": words, "key{key}": " ".join(words)}}
'''


def generate_graph_source(node_count: int, field_count: int = 5, reducer: str = "operator.add") -> str:
    """Return a module with about eleven lines per node, and one fault at the end."""
    parts = [_IMPORTS, f"\n\nclass State(TypedDict):\n    notes: Annotated[list[str], {reducer}]\n"]
    parts += [f"    key{n}: str\n" for n in range(field_count)]
    parts += [_NODE.format(n=n, key=n % field_count) for n in range(node_count)]
    parts += ["\n\nbuilder = StateGraph(State)\n", *(f"builder.add_node(step{n})\n" for n in range(node_count))]
    parts += [f'builder.add_edge("step{n}", "step{n + 1}")\n' for n in range(node_count - 1)]
    parts.append('builder.add_conditional_edges(START, lambda state: "step0" if state["notes"] else END, ["step0"])\n')
    return "".join([*parts, "graph = builder.compile()\n"])


def write_app(
    directory: Path, *, file_count: int = 1, field_count: int = 5, node_count: int = 5, import_depth: int = 1
) -> None:
    """Write `file_count` graph modules that import their reducer through `import_depth` modules."""
    for level in range(import_depth):
        (directory / f"level{level}.py").write_text(f"from level{level + 1} import merge\n")
    (directory / f"level{import_depth}.py").write_text("def merge(current, update):\n    return current + update\n")
    for index in range(file_count):
        (directory / f"graph{index}.py").write_text(
            "from level0 import merge\n" + generate_graph_source(node_count, field_count, "merge")
        )
