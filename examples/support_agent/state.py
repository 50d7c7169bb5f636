import operator
from typing import Annotated, NotRequired

from langchain.agents import AgentState


class SupportState(AgentState):
    customer_id: str
    refunds: Annotated[list[str], operator.add]
    model_call_count: NotRequired[int]
