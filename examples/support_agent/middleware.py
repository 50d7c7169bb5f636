from langchain.agents.middleware import AgentMiddleware, before_agent
from langchain.messages import AIMessage


@before_agent
def refuse_card_numbers(state, runtime):
    if "card number" in state["messages"][-1].text:
        return {"messages": [AIMessage("Please do not send card numbers.")], "jump_to": "end"}
    return None


class CallCounter(AgentMiddleware):
    def after_model(self, state, runtime):
        return {"model_calls_count": state.get("model_call_count", 0) + 1}
