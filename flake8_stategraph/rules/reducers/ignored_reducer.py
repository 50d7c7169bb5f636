"""A reducer or managed value is written where LangGraph does not look.

Only the last metadata of the outermost `Annotated` counts. A reducer is ignored before other metadata, beside a
channel, in quotes, and under `Optional`, a union, a container, `ReadOnly` or a `type` alias.

```diff
 class State(TypedDict):
-    notes: Annotated[list[str], operator.add, "all findings"]
+    notes: Annotated[list[str], "all findings", operator.add]

 graph = StateGraph(State).add_node("read", lambda state: {"notes": ["b"]}).add_edge(START, "read").compile()
 assert graph.invoke({"notes": ["a"]}) == {"notes": ["a", "b"]}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.ignored_reducers import IgnoreCause, IgnoredReducer
from flake8_stategraph.rules.fix_requests import FixRequest, LiftAnnotated, MoveMetadataLast, ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    if (ignored := field.ignored_reducer) is None:
        return
    if ignored.reducer:
        subject = f"reducer {ignored.quoted_text or ignored.location.short_source!r} of {field.title}"
        consequence = "" if field.channel.location else ", so each update replaces the value"
    else:
        subject, consequence = f"the managed value of {field.title}", ", so it is never filled in"
    cause, remedy = _describe_cause(field, ignored)
    message = f"{subject} is ignored because {cause}{consequence}; {remedy}"
    yield Violation(message, field.locate_part(ignored.location), fix=_create_fix(field, ignored, analyses))


def _describe_cause(field: Field, ignored: IgnoredReducer) -> tuple[str, str]:
    match ignored.cause:
        case IgnoreCause.SHADOWED:
            active = field.channel.location or field.annotation
            return f"{active.short_source!r} is used instead", "keep only one of them"
        case IgnoreCause.NOT_LAST:
            return "it is not the last metadata", "move it last"
        case IgnoreCause.NOT_METADATA:
            return "it is not metadata of Annotated", "write Annotated[type, reducer]"
        case IgnoreCause.IN_TYPE_STATEMENT:
            return "a type statement hides it", "define the alias with = instead"
        case IgnoreCause.IN_UNION_OPERATOR:
            return "it is inside a union", "put Annotated on the outside"
        case IgnoreCause.IN_GENERIC:
            generic = (ignored.wrapper or field.annotation).short_source.partition("[")[0]
            return f"it is inside {generic}", "put Annotated on the outside"
        case IgnoreCause.QUOTED:
            return "it is a string", "remove the quotes" + ("" if ignored.is_last else " and move it last")


def _create_fix(field: Field, ignored: IgnoredReducer, analyses: Analyses) -> FixRequest | None:
    reducer = ignored.reducer if ignored.is_unambiguous else None
    is_safe = reducer is not None and analyses.fix_safety.can_enable_reducer(field, reducer)
    if ignored.cause is IgnoreCause.NOT_LAST and ignored.annotated:
        return MoveMetadataLast("Move it last", ignored.annotated, is_safe, ignored.location)
    if ignored.wrapper and ignored.annotated:
        return LiftAnnotated("Move Annotated to the outside", ignored.wrapper, is_safe, ignored.annotated)
    if name := ignored.replacement:
        return ReplaceExpression("Remove the quotes", ignored.location, is_safe, f"{{{name}}}" if "." in name else name)
    return None


RULE = Rule("SG104", "reducer-ignored", __doc__, FailureMode.SILENT, check_field=check_field)
