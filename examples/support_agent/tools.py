from langchain.messages import ToolMessage
from langchain.tools import ToolRuntime, tool
from langgraph.types import Command


@tool
def list_orders(runtime: ToolRuntime) -> str:
    """List the customer's orders."""
    return f"order 1042 of {runtime.state['customer']}"


@tool
def refund_order(order_id: str, runtime: ToolRuntime) -> Command:
    """Refund an order."""
    message = ToolMessage(f"refunded {order_id}", tool_call_id=runtime.tool_call_id)
    return Command(update={"refunds": [*runtime.state["refunds"], order_id], "messages": [message]})


@tool
def cancel_refunds() -> Command:
    """Record that the customer withdrew the request."""
    return Command(update={"refunds": ["cancelled"]})
