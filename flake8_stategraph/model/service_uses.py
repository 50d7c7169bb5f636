"""How a callable uses the runtime context and the store, summarised from the events of its simulation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter.contexts import ExecutionContext
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.values import Constant
from flake8_stategraph.model.accesses import AccessStyle, Read
from flake8_stategraph.plugins.langgraph.services import Service, ServiceInjection

__all__ = ["Service", "ServiceUses", "summarize_service_uses"]

_STYLES = {
    UseKind.ATTRIBUTE: AccessStyle.ATTRIBUTE,
    UseKind.METHOD: AccessStyle.METHOD,
    UseKind.ITEM: AccessStyle.SUBSCRIPT,
}


class ServiceUses(NamedTuple):
    reads: Sequence[Read] = ()  # none if the callable tests the type of the object
    first_dereference: Read | None = None  # which every call executes, so that it raises if the object is None


def summarize_service_uses(context: ExecutionContext, condition: Condition) -> dict[Service, ServiceUses]:
    injections = context.select_events(ServiceInjection)
    return {
        service: _summarize_uses([use for value in _find_values(injections, service) for use in value.uses], condition)
        for service in ((Service.CONTEXT, Service.STORE) if injections else ())
    }


def _summarize_uses(uses: list[ValueUse], condition: Condition) -> ServiceUses:
    if any(use.kind is UseKind.TYPE_TEST for use in uses):
        return ServiceUses()
    reads = [_create_read(use) for use in uses if use.kind in _STYLES and not use.is_handled]
    return ServiceUses(reads, next((read for read in reads if condition.implies(read.condition)), None))


def _find_values(injections: list[ServiceInjection], service: Service) -> Iterator[ObservedValue]:
    for event in injections:
        if event.service is service:
            yield event.value
        elif event.service is Service.RUNTIME and not any(use.kind is UseKind.TYPE_TEST for use in event.value.uses):
            yield from (use.result for use in event.value.uses if use.result and use.name == service)


def _create_read(use: ValueUse) -> Read:
    """A key that is not known is empty."""
    constant = use.operand.value if use.operand else None
    key = use.name or (str(constant.value) if isinstance(constant, Constant) else "")
    return Read(
        key, _STYLES[use.kind], use.location, use.condition, is_handled=False, may_be_assigned=False, is_injected=False
    )
