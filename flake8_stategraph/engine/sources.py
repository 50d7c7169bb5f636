"""Reads files and notebooks as Python source."""

from flake8_stategraph.diagnostics import Diagnostic, create_unchecked_diagnostic
from flake8_stategraph.engine.prefilter import builds_graphs, calls_builder_method, declares_state
from flake8_stategraph.project.files import read_text, read_text_lossily
lazy from flake8_stategraph.syntax.notebooks import NotebookError, join_cells


def read_source(path: str) -> tuple[str, list[Diagnostic]]:
    """Return the Python text of `path`. An invalid file has no text, and gets SG001 if it contains graph code."""
    try:
        text = read_text(path)
    except OSError as error:
        return "", [create_unchecked_diagnostic(f"it cannot be read ({error.strerror})")]
    except (SyntaxError, ValueError, LookupError) as error:
        cause = f"it cannot be decoded ({error}); save it as UTF-8"
        return "", [create_unchecked_diagnostic(cause)] if _has_graph_code(read_text_lossily(path)) else []
    return read_notebook(text) if path.endswith(".ipynb") else (text, [])


def read_notebook(document: str) -> tuple[str, list[Diagnostic]]:
    try:
        text, invalid_cells = join_cells(document)
    except NotebookError as error:
        return "", [create_unchecked_diagnostic(str(error))] if _has_graph_code(document) else []
    # Omitting such a cell would make the graph appear incomplete.
    cell = next((cell for cell in invalid_cells if _has_graph_code(cell.code) or calls_builder_method(cell.code)), None)
    if cell and _has_graph_code(text):
        cause = f"this cell holds graph code but is not valid Python ({cell.cause})"
        return text, [create_unchecked_diagnostic(cause, cell.line)]
    return text, []


def _has_graph_code(text: str) -> bool:
    # networkx and other libraries also have `add_node` and `add_edge`.
    extends_graph = calls_builder_method(text) and ("langgraph" in text or ".compile(" in text)
    return extends_graph or builds_graphs(text) or declares_state(text)
