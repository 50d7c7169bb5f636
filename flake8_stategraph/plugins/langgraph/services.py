"""The runtime, its context and the store, as a simulated node, tool or hook receives them."""

import enum

from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.events import Event
from flake8_stategraph.interpreter.observations import ObservedValue


class Service(enum.StrEnum):
    """The name of its parameter, or of its attribute on the runtime."""

    RUNTIME = enum.auto()
    CONTEXT = enum.auto()
    STORE = enum.auto()


class ServiceInjection(Event):
    def __init__(self, service: Service, value: ObservedValue) -> None:
        self.service = service
        self.value = value


def inject_service(interpreter: Interpreter, service: Service) -> ObservedValue:
    value = ObservedValue("it is injected by LangGraph", depth=int(service is Service.RUNTIME))
    interpreter.emit_event(ServiceInjection(service, value))
    return value
