"""An annotation that LangGraph evaluates uses a name that does not exist at that moment.

LangGraph evaluates the annotations of schemas and routers, quoted and postponed ones too. It cannot see names that are
imported under `TYPE_CHECKING`, local to a function, or defined after the graph.

```diff
-if TYPE_CHECKING:
-    from decimal import Decimal
+from decimal import Decimal

 class State(TypedDict):
     amount: "Decimal"

 StateGraph(State)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_REMEDY = "import or define it at module level before the graph is built"


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    if field.unresolved_name:
        yield Violation(
            f"the annotation of {field.title} uses {field.unresolved_name!r}, which is not defined when LangGraph "
            f"evaluates it, so it raises NameError; {_REMEDY}",
            field.annotation,
        )


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for branch in graph.branches:
        if branch.callable.function and (unresolved := branch.callable.unresolved_name):
            yield Violation(
                f"an annotation of {branch.title} uses {unresolved.name!r}, which is not defined when LangGraph "
                f"evaluates it, so adding the router raises NameError; {_REMEDY}",
                unresolved.location,
                branch.site,
            )


RULE = Rule(
    "SG204", "unresolved-annotation", __doc__, FailureMode.BUILD_ERROR, check_field=check_field, check_graph=check_graph
)
