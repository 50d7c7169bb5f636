# with: SG211
from langchain_core.language_models import FakeListChatModel
from langgraph.graph import MessagesState
from langgraph.managed import IsLastStep
from langgraph.prebuilt import create_react_agent


class Model(FakeListChatModel):
    def bind_tools(self, tools, **options):
        return self


class State(MessagesState):
    is_last_step: IsLastStep


create_react_agent(Model(responses=["b"]), [], state_schema=State)
