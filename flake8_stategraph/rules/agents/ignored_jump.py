"""A hook's `jump_to` has no effect.

The targets are "end", "model" and "tools". A hook must declare those that it uses in `can_jump_to`: as an argument of
its decorator, or with `@hook_config` on a method's sync or async form. Only the `after_model` hook that runs last, in
an agent with tools, needs no declaration.

```diff
-@before_model
+@before_model(can_jump_to=["end"])
 def refuse(state, runtime):
     return {"messages": [AIMessage("No")], "jump_to": "end"}

 agent = create_agent(FakeListChatModel(responses=["Yes"]), middleware=[refuse])
 assert agent.invoke({"messages": ["May I?"]})["messages"][-1].content == "No"
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.agents import Agent
from flake8_stategraph.model.callback_arguments import CallableRole
from flake8_stategraph.model.graphs import END
from flake8_stategraph.model.parts import Hook, HookKind
from flake8_stategraph.rules.fix_requests import DeclareJump, ReplaceExpression, ReplaceString
from flake8_stategraph.rules.messages import suggest_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation
from flake8_stategraph.syntax.locations import Location

_TARGETS = ("end", "model", "tools")


def check_agent(agent: Agent, analyses: Analyses) -> Iterator[Violation]:
    for hook in agent.callable_nodes:
        if isinstance(hook, Hook) and not hook.kind.is_wrapper:
            for write in (write for write in hook.writes if write.key == "jump_to"):
                for value in write.get_values(hook.build_condition):
                    if value.is_constant and isinstance(value.constant, str) and value.constant:
                        yield from _check_jump(agent, hook, value.constant, write.value_location)


def _check_jump(agent: Agent, hook: Hook, target: str, location: Location) -> Iterator[Violation]:
    subject = f"{hook.title} jumps to {target!r}"
    if target not in _TARGETS:
        text, fix = suggest_name(target, _TARGETS, location, "use 'end', 'model' or 'tools'")
        if target == END:
            request = ReplaceExpression if location.short_source == "END" else ReplaceString
            text, fix = "use 'end'", request("Change to 'end'", location, False, '"end"')
        yield Violation(
            f"{subject}, which is not a target, so the jump is ignored; {text}", location, hook.site, fix=fix
        )
    elif hook.jumps and target not in hook.jumps.targets and _needs_declaration(agent, hook, target):
        consequence, failure_mode = "the jump is ignored", FailureMode.SILENT
        if hook.jumps.targets:
            consequence, failure_mode = "it raises KeyError", FailureMode.RUN_ERROR
        remedy = f"add {target!r} to it" if hook.jumps.location else f"add can_jump_to=[{target!r}] to its decorator"
        is_method = hook.callable.role is CallableRole.NODE
        if is_method and not hook.jumps.location:
            remedy = f"decorate it with @hook_config(can_jump_to=[{target!r}])"
        function = hook.callable.function
        anchor = hook.jumps.location or (function and function.location)
        yield Violation(
            f"{subject}, which its can_jump_to does not declare, so {consequence}; {remedy}",
            location,
            hook.site,
            failure_mode,
            fix=anchor and DeclareJump(f"Declare {target!r}", anchor, False, target, None if is_method else hook.kind),
        )


def _needs_declaration(agent: Agent, hook: Hook, target: str) -> bool:
    """Return false if the edge that follows `hook` may read `jump_to` anyway, or lead to `target`."""
    index = hook.middleware_index
    # The `after_*` hooks run in reverse order.
    is_after = hook.kind in (HookKind.AFTER_MODEL, HookKind.AFTER_AGENT)
    later_entries = agent.middleware[:index] if is_after else agent.middleware[index + 1 :]
    if any(
        hook.kind in entry.hook_kinds and entry.condition.intersects(hook.build_condition) for entry in later_entries
    ):
        return True
    match hook.kind:
        case HookKind.AFTER_AGENT:
            return target != "end"
        case HookKind.AFTER_MODEL:
            return target != "end" and "tools" not in agent.nodes and not agent.has_response_format
    return target != "model"


RULE = Rule("SG503", "ignored-jump", __doc__, FailureMode.SILENT, check_agent=check_agent)
