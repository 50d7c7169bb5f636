"""Generates the source of random graphs, and runs them on LangGraph with every routing decision."""

import sys
import types
from collections import Counter
from typing import NamedTuple

from langgraph.channels import LastValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import InvalidUpdateError

KEYS = ("x", "y")
MAX_STEPS = 120  # of one exploration


class Program(NamedTuple):
    source: str
    write_lines: dict[tuple[str, str], int]  # by node and key
    node_lines: dict[str, int]


def generate_program(rng):
    names = [f"n{index}" for index in range(rng.randint(3, 6))]

    def sample_targets(source, count):
        """Prefer nodes after `source`: with many cycles, nearly every pair of nodes shares a superstep."""
        later_nodes = names[names.index(source) + 1 :] if source in names else names
        return rng.sample(later_nodes if len(later_nodes) >= count and rng.random() < 0.85 else names, count)

    def generate_route(source):
        targets = sample_targets(source, 2)
        forms = [repr(targets[0])] * 3 + ["END", "END", repr(targets), f"[Send({targets[0]!r}, {{}})]"]
        return rng.choice([*forms, f"[Send({targets[0]!r}, {{}}), Send({rng.choice(targets)!r}, {{}})]"])

    def generate_conditional_route(kind, source):
        return f"{generate_route(source)} if decide('{kind} {source}') else {generate_route(source)}"

    lines = [
        "from typing import Annotated, TypedDict",
        "from langgraph.graph import END, START, StateGraph",
        "from langgraph.types import Command, Send",
        "from oracle import RecordingChannel, decide, record_execution",
        "class State(TypedDict):",
        *(f"    {key}: str" for key in KEYS),
        "builder = StateGraph(State)",
    ]
    write_lines, node_lines = {}, {}
    for name in names:
        lines += [f"def {name}(state):", f"    record_execution({name!r})", "    update = {"]
        for key in (key for key in KEYS if rng.random() < 0.4):
            lines.append(f"        {key!r}: {name!r},")
            write_lines[name, key] = len(lines)
        goto = f", goto={generate_conditional_route('goto', name)}" if rng.random() < 0.2 else ""
        lines += ["    }", f"    return Command(update=update{goto})"]
        lines.append(f"builder.add_node({name}, defer={rng.random() < 0.12})")
        node_lines[name] = len(lines)
    for source in ["__start__", *names]:
        count = rng.choice([1, 1, 2] if source == "__start__" else [0, 0, 1, 1, 2] if source != names[-1] else [0])
        lines += [f"builder.add_edge({source!r}, {target!r})" for target in sample_targets(source, count)]
        if rng.random() < 0.3:
            expression = generate_conditional_route("route", source)
            lines.append(f"builder.add_conditional_edges({source!r}, lambda state: {expression})")
    if rng.random() < 0.4:
        lines.append(f"builder.add_edge({rng.sample(names, 2)!r}, {rng.choice(names)!r})")
    return Program("\n".join([*lines, "builder.compile()", ""]), write_lines, node_lines)


class Exploration:
    """Runs one superstep from every reachable checkpoint, with every combination of routing decisions."""

    def __init__(self, source, *, tracks_keys=False):
        """With `tracks_keys`, the input is empty, and checkpoints also differ in the keys that have a value."""
        self._tracks_keys = tracks_keys
        self.available_keys = {}  # for each node, each set of keys that had a value at the start of its superstep
        self.executed_nodes = set()
        self.write_conflicts = set()  # each key and its writers, where LastValue raised
        self._decisions, self._call_counts = {}, Counter()
        self._saver, self._thread_count = InMemorySaver(), 0
        self._graph = self._load_builder(source).compile(checkpointer=self._saver, interrupt_before="*")
        seen, pending = set(), [None]
        self.is_complete = True
        for checkpoint in pending:
            for checkpoint_tuple in self._generate_successors(checkpoint):
                if self._thread_count > MAX_STEPS:
                    self.is_complete = False
                    return
                if (signature := self._compute_signature(checkpoint_tuple)) not in seen:
                    seen.add(signature)
                    pending.append(checkpoint_tuple)

    def _compute_signature(self, checkpoint_tuple):
        keys = _get_available_keys(checkpoint_tuple) if self._tracks_keys else None
        return _compute_signature(checkpoint_tuple.checkpoint), keys

    def _record_execution(self, name):
        self.executed_nodes.add(name)
        self.available_keys.setdefault(name, set()).add(self._current_keys)

    def _load_builder(self, source):
        write_conflicts = self.write_conflicts

        class RecordingChannel(LastValue):
            """Records InvalidUpdateError and continues, so that later supersteps are explored too."""

            def update(self, values):
                try:
                    return super().update(values)
                except InvalidUpdateError:
                    write_conflicts.add((self.key, tuple(sorted(values))))
                    return super().update(values[:1])

        sys.modules["oracle"] = types.SimpleNamespace(
            RecordingChannel=RecordingChannel, decide=self._get_decision, record_execution=self._record_execution
        )
        namespace = {}
        exec(source.replace(": str\n", ": Annotated[str, RecordingChannel]\n"), namespace)
        return namespace["builder"]

    def _get_decision(self, route_source):
        self._call_counts[route_source] += 1
        # The third and later copies of a task reuse the second one's decision.
        return self._decisions.setdefault((route_source, min(self._call_counts[route_source], 2)), False)

    def _generate_successors(self, checkpoint_tuple):
        pending_decisions = [{}]
        while pending_decisions:
            decisions = pending_decisions.pop()
            self._decisions, self._call_counts = dict(decisions), Counter()
            yield self._run_superstep(checkpoint_tuple)
            new_keys = [key for key in self._decisions if key not in decisions]
            pending_decisions += [
                decisions | dict.fromkeys(new_keys[:index], False) | {new_keys[index]: True}
                for index in range(len(new_keys))
            ]

    def _run_superstep(self, checkpoint_tuple):
        self._thread_count += 1
        config = {"configurable": {"thread_id": str(self._thread_count), "checkpoint_ns": ""}, "max_concurrency": 1}
        if checkpoint_tuple:
            self._saver.put(
                config,
                checkpoint_tuple.checkpoint,
                checkpoint_tuple.metadata,
                checkpoint_tuple.checkpoint["channel_versions"],
            )
        self._current_keys = _get_available_keys(checkpoint_tuple) if checkpoint_tuple else frozenset()
        self._graph.invoke(None if checkpoint_tuple else {} if self._tracks_keys else {"x": ""}, config)
        successor = self._saver.get_tuple(config)
        self._saver.delete_thread(str(self._thread_count))
        return successor


def _get_available_keys(checkpoint_tuple):
    return frozenset(checkpoint_tuple.checkpoint["channel_values"]).intersection(KEYS)


def _compute_signature(checkpoint):
    """Return what determines later supersteps: triggered nodes, join barriers and Send counts (capped at two)."""
    values = {name: value for name, value in checkpoint["channel_values"].items() if name not in KEYS}
    sends = Counter(send.node for send in values.pop("__pregel_tasks", ()))

    def make_hashable(value):
        return (
            tuple(map(make_hashable, value))
            if isinstance(value, list | tuple)
            else frozenset(value)
            if isinstance(value, set)
            else value
        )

    return frozenset((name, make_hashable(value)) for name, value in values.items()), frozenset(
        (node, min(count, 2)) for node, count in sends.items()
    )
