"""A support agent with five faults. LangChain builds it all the same."""

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel

from middleware import CallCounter, refuse_card_numbers
from state import SupportState
from tools import cancel_refunds, list_orders, refund_order

agent = create_agent(
    FakeListChatModel(responses=["How can I help?"]),
    tools=[list_orders, refund_order, cancel_refunds],
    middleware=[refuse_card_numbers, CallCounter()],
    state_schema=SupportState,
)
