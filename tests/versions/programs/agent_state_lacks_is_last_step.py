# with: SG307
from langgraph.graph import START, StateGraph
from langgraph.prebuilt.chat_agent_executor import AgentState


def answer(state: AgentState):
    return {"messages": ["stop" if state["is_last_step"] else "go"]}


StateGraph(AgentState).add_node(answer).add_edge(START, "answer").compile().invoke({"messages": ["hello"]})
