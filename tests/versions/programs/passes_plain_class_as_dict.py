# with: SG207 SG308 SG308
from langgraph.graph import START, StateGraph


class State:
    text: str
    suffix: str = "!"

    def __init__(self, text, suffix="!"):
        self.text, self.suffix = text, suffix


def shout(state: State):
    return {"text": state.text + state.suffix}


StateGraph(State).add_node(shout).add_edge(START, "shout").compile().invoke({"text": "a"})
