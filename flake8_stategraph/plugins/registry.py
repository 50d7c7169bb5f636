"""The plugins in use. Importing this module does not import libcst or the interpreter."""

from flake8_stategraph.interpreter.plugin import ChainedPlugin
from flake8_stategraph.plugins.decorators import DecoratorPlugin
from flake8_stategraph.plugins.langgraph.plugin import LangGraphPlugin
from flake8_stategraph.plugins.pydantic import PydanticPlugin
from flake8_stategraph.plugins.stdlib.plugin import StdlibPlugin

PLUGIN = ChainedPlugin([LangGraphPlugin(), PydanticPlugin(), StdlibPlugin(), DecoratorPlugin()])
