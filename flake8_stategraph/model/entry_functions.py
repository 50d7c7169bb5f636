"""Recognises the code that a web framework or a test runner calls."""

import os

import libcst as cst

_ROUTE_DECORATORS = frozenset({"get", "post", "put", "patch", "delete", "route", "api_route", "websocket"})


def is_route_handler(function: cst.FunctionDef | cst.Lambda) -> bool:
    for decorator in function.decorators if isinstance(function, cst.FunctionDef) else ():
        match decorator.decorator:
            case cst.Call(func=cst.Attribute(attr=name), args=[cst.Arg(value=cst.SimpleString(raw_value=path)), *_]):
                if name.value in _ROUTE_DECORATORS and path[:1] in ("", "/"):
                    return True
    return False


def is_test_file(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith("test_") or name.endswith("_test.py")
