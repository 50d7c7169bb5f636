"""The middleware list makes the agent's factory raise.

Each entry must be an instance of `AgentMiddleware`, which is also what a decorator such as `@before_model` returns. No
two entries may have the same `name`, which is the name of the class or function by default.

```diff
 class Audit(AgentMiddleware):
     pass

-create_agent(FakeListChatModel(responses=["Done"]), middleware=[Audit])
+create_agent(FakeListChatModel(responses=["Done"]), middleware=[Audit()])
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.agents import Agent, Middleware
from flake8_stategraph.model.middleware import MiddlewareKind
from flake8_stategraph.model.tables import Factory
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_agent(agent: Agent, analyses: Analyses) -> Iterator[Violation]:
    factory, entries_by_name = agent.table.factory, dict[str | None, list[Middleware]]()
    for entry in agent.middleware:
        location, consequence = entry.site.location, f"so {factory} raises AttributeError"
        if entry.kind is MiddlewareKind.CLASS:
            message = f"the middleware {entry.label!r} is a class, {consequence}; pass an instance"
            yield Violation(message, location, entry.site, fix=ReplaceExpression("Call it", location, False, "$0()"))
        elif entry.kind is MiddlewareKind.FUNCTION:
            message = (
                f"the middleware {entry.label!r} is a function, {consequence}; use a decorator such as @before_model"
            )
            yield Violation(message, location, entry.site)
        namesakes = entries_by_name.setdefault(entry.name, [])
        if earlier := next((other for other in namesakes if _are_duplicates(agent, other, entry)), None):
            message = (
                f"two middleware entries have the name {entry.name!r}, so {factory} raises AssertionError; "
                "remove one, or give it another name"
            )
            yield Violation(message, location, entry.site, related=(earlier.site.location, "the first entry"))
        namesakes.append(entry)


def _are_duplicates(agent: Agent, first: Middleware, second: Middleware) -> bool:
    """A test around an entry may be what prevents the duplicate, as when one is added only if it is missing."""
    # `create_deep_agent` replaces its own middleware by the last entry of the same name.
    is_replacement = agent.table.factory is Factory.CREATE_DEEP_AGENT and first.kind is MiddlewareKind.LIBRARY
    are_certain = agent.build_condition.implies(first.condition & second.condition)
    return first.name is not None and are_certain and not is_replacement


RULE = Rule("SG504", "invalid-middleware", __doc__, FailureMode.BUILD_ERROR, check_agent=check_agent)
