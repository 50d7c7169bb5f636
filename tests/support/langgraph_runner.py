"""Runs a program on the real LangGraph, in a separate process that has LangGraph preloaded."""

import logging
import multiprocessing
import os
import runpy
import sys
import warnings
from typing import NamedTuple


class ExecutionResult(NamedTuple):
    error: str | None
    warnings: list[str]
    channels: list[tuple[str, int, dict[str, str]]]  # for each StateGraph: its file, its line and its channels' classes

    def matches_expectation(self, kind, text):
        if kind == "raises":
            return text in (self.error or "no error at all")
        return self.error is None and (kind == "runs" or any(text in warning for warning in self.warnings))


class LangGraphRunner:
    def __enter__(self):
        start_method = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
        context = multiprocessing.get_context(start_method)
        context.set_forkserver_preload(["langchain.agents", "langchain_core.language_models", "langgraph.prebuilt"])
        self._pool = context.Pool(1, maxtasksperchild=1)
        return self

    def __exit__(self, *exception_info):
        self._pool.terminate()

    def run_program(self, path):
        return self._pool.apply_async(_execute_program, [str(path)]).get(timeout=120)


def _execute_program(path):
    from langgraph.graph import StateGraph

    builders, original_init = [], StateGraph.__init__

    def record_builder(self, *args, **kwargs):
        original_init(self, *args, **kwargs)
        caller = sys._getframe(1)
        builders.append((caller.f_code.co_filename, caller.f_lineno, self))

    StateGraph.__init__ = record_builder
    sys.dont_write_bytecode = True
    logging.disable()
    os.chdir(os.path.dirname(path))
    sys.path.insert(0, os.getcwd())
    error = None
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always")
        try:
            runpy.run_path(path, run_name="__main__")
        except BaseException as exception:
            error = f"{type(exception).__name__}: {exception}"
    channels = [(file, line, get_channel_kinds(builder)) for file, line, builder in builders]
    return ExecutionResult(error, [str(warning.message) for warning in caught_warnings], channels)


def get_channel_kinds(builder):
    return {key: type(channel).__name__ for key, channel in builder.channels.items()} | dict.fromkeys(
        builder.managed, "managed"
    )
