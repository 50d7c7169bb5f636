"""The graph lacks the checkpointer or the store that is used.

`Command(resume=...)`, `get_state`, `get_state_history` and `update_state` need a checkpointer. Without a store, the
`store` that a node or tool receives is None. Only root runs are checked, since a run inside a node or tool inherits
both from its parent.

```diff
 builder = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply")
-graph = builder.compile()
+graph = builder.compile(checkpointer=InMemorySaver())
 graph.get_state({"configurable": {"thread_id": "1"}})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.run_effects import find_dereferences
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.run_settings import Presence
from flake8_stategraph.model.service_uses import Service
from flake8_stategraph.project.facts import Fact, FactKind
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    if invocation.graphs and not invocation.is_handled and invocation.is_root:
        yield from _check_checkpointer(invocation)
        yield from _check_store(invocation)


def _check_checkpointer(invocation: Invocation) -> Iterator[Violation]:
    if (invocation.is_run and not invocation.input.is_resume) or invocation.checkpointer is not Presence.ABSENT:
        return
    if invocation.config.has_internal_key:
        return
    subject, error = ("Command(resume=...)", "RuntimeError") if invocation.is_run else (invocation.method, "ValueError")
    creation = invocation.creation_location
    yield Violation(
        f"{subject} needs a checkpointer, but the graph ({creation.path_and_line}) has none, so it raises {error}; "
        "pass checkpointer= there",
        invocation.location,
        related=(creation, "the graph is created here"),
        refuted_by=(Fact(FactKind.ATTRIBUTE_ASSIGNED, invocation.creation_location.path, "checkpointer"),),
    )


def _check_store(invocation: Invocation) -> Iterator[Violation]:
    for part, read in find_dereferences(invocation, Service.STORE) if invocation.is_run else ():
        if invocation.store is Presence.ABSENT and not invocation.config.has_internal_key:
            yield Violation(
                f"{part.title} uses the store, but the graph ({invocation.creation_location.path_and_line}) has none, "
                "so it raises AttributeError; pass store= there",
                read.location,
                invocation.site,
                related=(invocation.location, "the graph is run here"),
                refuted_by=(Fact(FactKind.ATTRIBUTE_ASSIGNED, invocation.creation_location.path, "store"),),
            )


RULE = Rule("SG604", "missing-checkpointer-or-store", __doc__, FailureMode.RUN_ERROR, check_invocation=check_invocation)
