"""Models of the LangGraph and LangChain callables that a stub cannot express."""

import re

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.calls import call_unmodelled_function
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.escapes import mark_arguments_escaped
from flake8_stategraph.interpreter.values import Arguments, Class, Coroutine, ExternalCallResult, ExternalName, Value
from flake8_stategraph.plugins.hook_table import Callee, HookTable, get_short_name
from flake8_stategraph.plugins.langgraph import names
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue
from flake8_stategraph.plugins.langgraph.builders import Builder
from flake8_stategraph.plugins.langgraph.events import AgentCreation, HandlerCall, Interrupt, PartCreation
from flake8_stategraph.plugins.langgraph.keywords import BUILDER_METHODS, PACKAGES
from flake8_stategraph.plugins.langgraph.services import Service, inject_service
from flake8_stategraph.plugins.langgraph.state import StateArgument

HOOKS = HookTable()

# LangChain's integration packages name their classes ChatOpenAI, AzureChatOpenAI and so on.
_CHAT_MODEL_CLASS = re.compile(r"(Azure)?Chat(?!Message|Prompt)[A-Z]\w+")


@HOOKS.register_hook(names.STATE_GRAPH, min_positional=0)
def _create_builder(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    return Builder(interpreter, arguments)


@HOOKS.register_hook("langgraph.types.interrupt", min_positional=0)
def _call_interrupt(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    interpreter.emit_event(Interrupt(), arguments.location)
    return None


@HOOKS.register_hook(names.CREATE_AGENT, names.CREATE_REACT_AGENT, names.CREATE_DEEP_AGENT, min_positional=0)
def _create_agent(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    agent = AgentValue(interpreter, call_unmodelled_function(interpreter, callee, arguments))
    if interpreter.root_call:
        interpreter.emit_event(AgentCreation(agent), arguments.location)
    return agent


@HOOKS.register_hook(
    *names.MIDDLEWARE_DECORATORS,
    names.TOOL_DECORATOR,
    *names.TOOL_CONSTRUCTORS,
    min_positional=0,
    is_decorator_factory=True,
)
def _create_part(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    call = call_unmodelled_function(interpreter, callee, arguments)
    if arguments.location.source is interpreter.root_source:
        interpreter.emit_event(PartCreation(call), arguments.location)
    return call


@HOOKS.register_hook("langgraph.runtime.get_runtime", "langgraph.config.get_store", min_positional=0)
def _get_service(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    service = Service(get_short_name(callee).removeprefix("get_"))
    return inject_service(interpreter, service) if interpreter.policy.traces_calls else None


@HOOKS.register_hook(names.HANDLER, min_positional=0)
def _call_handler(interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
    def has_original_state(request: Value) -> bool:
        state = interpreter.load_attribute(request, "state", arguments.location)
        return all(
            isinstance(value, StateArgument) and not value.incompleteness
            for _, value in interpreter.get_alternatives(state, interpreter.path_condition)
        )

    interpreter.emit_event(HandlerCall(replaces_state=not all(map(has_original_state, arguments.values))))
    return ExternalCallResult(callee, arguments)


def call_chat_model_method(
    interpreter: Interpreter, receiver: ExternalCallResult, name: str, arguments: Arguments
) -> Value | None:
    if name not in ("bind_tools", "invoke", "ainvoke") or not _is_chat_model(receiver):
        return None
    mark_arguments_escaped(interpreter, arguments, may_mutate=False)
    if name == "bind_tools":
        return receiver
    message_class = interpreter.get_external_value("langchain_core.messages.AIMessage")
    reply = interpreter.call_value(message_class, Arguments(arguments.location))
    return Coroutine(reply) if name == "ainvoke" else reply


def instantiate_builder_subclass(interpreter: Interpreter, cls: Class, arguments: Arguments) -> Value | None:
    mro = classes.compute_mro(interpreter, cls)
    if not any(isinstance(base, ExternalName) and base.name == names.STATE_GRAPH for base in mro):
        return None
    members = {name for base in mro if isinstance(base, Class) for name in base.scope.bindings}
    if "__init__" in members or not members.isdisjoint(BUILDER_METHODS | interpreter.keywords.observed_methods):
        return classes.create_unknown_instance(interpreter, cls, arguments)
    return Builder(interpreter, arguments)


def _is_chat_model(value: ExternalCallResult) -> bool:
    package, member = value.callee_name.partition(".")[0], value.callee_name.rpartition(".")[2]
    if not isinstance(value.callee, ExternalName):
        return False
    if package in PACKAGES:
        return member == "init_chat_model" or member.endswith("ChatModel")
    return package.startswith("langchain_") and bool(_CHAT_MODEL_CLASS.fullmatch(member))
