"""A key has a name that LangGraph reserves.

The likely ones are `checkpoint_id`, `checkpoint_ns`, `checkpoint_map`, `configurable`, `__interrupt__` and `__error__`.
`thread_id` and `config` are free.

```diff
 class State(TypedDict):
-    checkpoint_id: str
+    resume_from: str

 StateGraph(State).add_node("idle", lambda state: None).add_edge(START, "idle").compile()
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import RESERVED_NAMES, Field
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    if field.name in RESERVED_NAMES:
        # Of the library's classes, only RunnableConfig has such a key.
        remedy = (
            "make the state the first parameter, and config the second" if field.location.is_in_stub else "rename it"
        )
        yield Violation(
            f"{field.title} is a reserved channel name, so compile raises ValueError; {remedy}", field.location
        )


RULE = Rule("SG205", "reserved-key", __doc__, FailureMode.BUILD_ERROR, check_field=check_field)
