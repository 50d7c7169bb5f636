"""Each kind of gap, with the checks that it turns off and its remedies."""

from collections.abc import Mapping
from dataclasses import field

from flake8_stategraph.incompleteness import OriginKind
from flake8_stategraph.records import define_frozen_record


@define_frozen_record
class GapKind:
    problem: str  # follows the subject
    disabled_checks: str  # space-separated codes
    remedy: str
    # They replace `remedy`. `{name}` is the name of the origin, and `{package}` its top-level package.
    origin_remedies: Mapping[OriginKind, str] = field(default_factory=dict)


_CALLER_REMEDY = "call the enclosing function with a known argument, in a file that is checked"
_SOURCE_ROOT_REMEDY = "if {package} is your code, add the directory that contains it to `source-roots`"
_CODE_REMEDIES = {
    OriginKind.DECORATOR: "if the decorator only forwards the call, add {name} to `transparent-decorators`",
    OriginKind.PARAMETER: _CALLER_REMEDY,
    OriginKind.UNRESOLVED_IMPORT: _SOURCE_ROOT_REMEDY + "; otherwise {remedy}",
}
_TYPE_REMEDIES = {
    OriginKind.PARAMETER: _CALLER_REMEDY,
    OriginKind.UNRESOLVED_IMPORT: _SOURCE_ROOT_REMEDY + "; otherwise pass `--python` an environment that has it",
    OriginKind.INSTALLED_OBJECT: (
        "let the runtime fallback inspect {name}: leave `runtime` on, "
        "and pass `--python` an environment that has {package} and LangGraph"
    ),
    OriginKind.PROJECT_OBJECT: "if you trust this code, pass `--runtime all` to import and inspect {name}; or {remedy}",
}
_REDUCER_CHECKS = "SG101 SG102 SG103 SG104 SG105 SG106 SG107 SG108 SG109"
_WRITE_CHECKS = "SG301 SG302 SG303 SG304 SG305"
_BODY_CHECKS = "SG307 SG308 SG309 SG311"

UNKNOWN_SCHEMA = GapKind(
    "may have keys that are not known",
    f"{_REDUCER_CHECKS} {_WRITE_CHECKS} SG306 SG307 SG308 SG309 SG310",
    "write the schema and its bases as classes with annotated keys",
    _TYPE_REMEDIES,
)
UNKNOWN_AGENT_STATE = GapKind(
    "may have keys that are not known",
    "SG303 SG307 SG310",
    "write out the arguments",
)
UNKNOWN_MIDDLEWARE = GapKind(
    "may add keys and hooks that are not known",
    "SG303 SG304 SG305 SG306 SG307 SG308 SG309 SG310 SG312 SG401 SG411 SG503 SG504",
    "none for other packages than LangChain and deepagents; pass your own in a literal list",
)
UNKNOWN_CHANNEL = GapKind(
    "has an unknown channel",
    f"{_REDUCER_CHECKS} SG301 SG302 SG304 SG305",
    "annotate the key with a class, and any reducer with a function that is defined by `def`",
    _TYPE_REMEDIES,
)

UNKNOWN_NODE = GapKind(
    "runs unknown code",
    f"{_WRITE_CHECKS} SG306 {_BODY_CHECKS} SG401 SG404 SG405 SG407 SG411",
    "call it from a function of your own that returns a dict with literal keys",
    _CODE_REMEDIES,
)
UNFOLLOWED_NODE = GapKind(
    "was not followed to its end",
    f"{_WRITE_CHECKS} SG306 SG307 SG308 SG309 SG401 SG404 SG405 SG407",
    "return a dict with literal keys, and move the rest into functions that receive values, not the state",
)
UNKNOWN_RESULT = GapKind(
    "returns an unknown value",
    f"{_WRITE_CHECKS} SG306 SG309 SG401 SG404 SG407",
    'return a dict with literal keys, such as {"key": result["key"]}',
    _CODE_REMEDIES,
)
UNKNOWN_UPDATE = GapKind(
    "may write keys that are not known",
    f"{_WRITE_CHECKS} SG309",
    'build the update from literal keys, such as {"key": result["key"]}, and pass it to no other code',
    _CODE_REMEDIES,
)
OBJECT_UPDATE = GapKind(
    "may also write the defaults of its state class",
    "SG301 SG302 SG303 SG309",
    "return a dict of the keys that changed",
)
UNKNOWN_GOTO = GapKind(
    "goes to an unknown node", "SG401 SG404 SG407", "choose the `goto` from string literals or constants"
)
UNKNOWN_TOOLS = GapKind(
    "runs unknown tools",
    "SG303 SG304 SG305 SG307 SG308 SG309 SG401 SG404 SG405 SG411 SG501 SG502",
    "pass a literal list of your own tools",
)
UNKNOWN_TOOL_RESULT = GapKind(
    "may return a Command that is not known",
    "SG303 SG304 SG305 SG309 SG401 SG404 SG501",
    "annotate its return type, such as str, or build the Command in the tool",
)
UNKNOWN_PART = GapKind(
    "runs unknown code",
    "SG303 SG304 SG305 SG306 SG307 SG308 SG309 SG312 SG401 SG411 SG503",
    "call it from a function of your own",
    _CODE_REMEDIES,
)
UNKNOWN_HANDOFF = GapKind(
    "may hand off to any node with Command.PARENT", "SG303 SG401 SG404", "close the gaps of the subgraph"
)
UNKNOWN_AGENT_HANDOFF = GapKind(
    "is an agent whose tools may hand off to any node", "SG303 SG401 SG404", "close the gaps of the agent"
)
UNKNOWN_PAYLOAD = GapKind(
    "sends a payload whose keys are not known", "SG307 SG308", "pass Send a dict with literal keys", _CODE_REMEDIES
)

UNKNOWN_ROUTER = GapKind(
    "runs unknown code",
    f"SG301 SG303 {_BODY_CHECKS} SG401 SG402 SG404 SG405 SG407 SG411",
    "call it from a function of your own, and pass a path map",
    _CODE_REMEDIES,
)
UNKNOWN_DESTINATION = GapKind(
    "may choose any node",
    "SG301 SG401 SG402 SG404 SG405 SG407",
    "annotate its return type with Literal[...], or pass a path map",
)
UNKNOWN_SEND_TARGET = GapKind(
    "sends to an unknown node",
    "SG301 SG302 SG307 SG308 SG309 SG401 SG404 SG405",
    "pass Send a string literal or a constant as its node",
)
UNKNOWN_PATH_MAP = GapKind(
    "has a path map that is not fully known",
    "SG301 SG401 SG402 SG404 SG405 SG407",
    "write the path map as a dict or list of string literals or constants",
)

UNKNOWN_NODES = GapKind(
    "may have nodes that are not known",
    f"{_WRITE_CHECKS} SG306 {_BODY_CHECKS} SG401 SG403 SG404 SG405 SG407 SG408 SG409 SG411",
    "add the nodes under constant names, directly or from a literal list or dict, in the code that compiles the graph",
)
UNKNOWN_EDGES = GapKind(
    "may have edges that are not known",
    "SG301 SG303 SG401 SG403 SG404 SG405 SG407 SG408 SG409 SG411",
    "add the edges between constant names, directly or from a literal list or dict",
)
NOT_COMPILED = GapKind(
    "may get more wiring before it is compiled",
    "SG310 SG401 SG403 SG404 SG405 SG408 SG411",
    "call compile() on the builder, in a file that is checked",
)
EXPOSED_BUILDER = GapKind(
    "may get more wiring from other code",
    "SG403 SG404 SG405 SG408",
    "wire and compile it in one function that returns only the compiled graph",
)
SEARCH_LIMIT = GapKind("has supersteps that were not searched", "SG301", "move groups of parallel nodes into subgraphs")
