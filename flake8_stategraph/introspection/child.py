"""Runs as a script in the inspector's child process: imports one object and passes it to the real `_get_channels`.

It may run on another interpreter than the linter, so it imports nothing from this package.
"""

import importlib
import inspect
import json
import os
import pkgutil
import sys
import threading
import typing
from typing import Annotated, Any


def main() -> None:
    _exit_when_parent_exits()
    request, reply_path = json.loads(sys.argv[1]), sys.argv[2]
    del sys.argv[1:]
    sys.path += [site for site in request["sites"] if site not in sys.path]
    library_directories = tuple(os.path.join(os.path.realpath(directory), "") for directory in sys.path)
    if request["is_restricted"]:
        _restrict_imports(library_directories)
    get_channels = importlib.import_module("langgraph.graph.state")._get_channels
    sys.path[:0] = request["roots"]
    result, module = None, None
    try:
        target = pkgutil.resolve_name(request["name"])
        module = inspect.getmodule(target)
        result = (
            _describe_schema(get_channels, target)
            if request["role"] == "schema"
            else _describe_field(get_channels, Annotated[list, target])
        )
    except Exception:
        pass  # the object remains unknown
    module_paths = (vars(entry).get("__file__") for entry in list(sys.modules.values()) if inspect.ismodule(entry))
    dependency_paths = [
        path
        for path in module_paths
        if path and not os.path.realpath(path).startswith(library_directories) and path != __file__
    ]
    dependency_paths += [module.__file__] if module and getattr(module, "__file__", None) else []
    with open(reply_path, "w", encoding="ascii") as file:
        json.dump({"result": result, "files": dependency_paths}, file)
    os._exit(0)  # skips the threads and exit handlers that the import created


def _exit_when_parent_exits() -> None:
    """Exit when the linter's end of the stdin pipe closes. Imported code gets an empty stdin instead."""
    pipe_descriptor = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def exit_at_end_of_file() -> None:
        os.read(pipe_descriptor, 1)
        os._exit(1)

    threading.Thread(target=exit_at_end_of_file, daemon=True).start()


def _restrict_imports(library_directories: tuple[str, ...]) -> None:
    """Reject code outside `library_directories`, even if an installed package or a symlink refers to it."""

    def reject_project_code(event: str, arguments: tuple[Any, ...]) -> None:
        path = getattr(arguments[0], "co_filename", "") if event == "exec" else ""
        if os.path.isabs(path) and os.path.exists(path) and not os.path.realpath(path).startswith(library_directories):
            raise ImportError(f"{path} is not installed")

    sys.addaudithook(reject_project_code)


def _describe_schema(get_channels: Any, schema: Any) -> dict[str, Any] | None:
    if not isinstance(schema, type) or not hasattr(schema, "__annotations__"):
        return None
    hints = typing.get_type_hints(schema, include_extras=True)
    style = "TypedDict" if issubclass(schema, dict) else "unknown"
    return {"style": style, "fields": {key: _describe_field(get_channels, hint) for key, hint in hints.items()}}


def _describe_field(get_channels: Any, hint: Any) -> dict[str, Any]:
    """`_get_channels` stops at the first invalid field without naming it, so it gets one field at a time."""
    inner_hint = hint.__args__[0] if str(typing.get_origin(hint)).endswith("Required") else hint
    metadata: Any = getattr(inner_hint, "__metadata__", ())
    try:
        channels, managed = get_channels(type("Probe", (), {"__annotations__": {"key": hint}}))[:2]
    except (ValueError, TypeError) as error:
        is_reducer = metadata and callable(metadata[-1]) and "signature" in str(error).lower()
        return {"kind": "invalid", **_describe_reducer(metadata[-1])} if is_reducer else {"kind": "unknown"}
    if managed:
        return {"kind": "managed"}
    channel = channels["key"]
    channel_type = type(channel)
    result = {
        "kind": channel_type.__name__,
        "explicit": any(item is channel or item is channel_type or type(item) is channel_type for item in metadata),
        "custom": not channel_type.__module__.startswith("langgraph."),
        "options": {name: bool(getattr(channel, name)) for name in ("guard", "accumulate") if hasattr(channel, name)},
    }
    if hasattr(channel, "operator") and not result["explicit"]:
        result |= _describe_reducer(channel.operator)
    return result


def _describe_reducer(reducer: Any) -> dict[str, Any]:
    positional_kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    try:
        parameters = inspect.signature(reducer).parameters.values()
        positional_count = sum(parameter.kind in positional_kinds for parameter in parameters)
    except (ValueError, TypeError):
        positional_count = None
    name = getattr(reducer, "__name__", type(reducer).__name__)
    return {"positional": positional_count, "named": hasattr(reducer, "__name__"), "name": f"{name!s:.48}"}


if __name__ == "__main__":
    main()
