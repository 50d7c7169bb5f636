# with: SG201
from typing import TypedDict

from langgraph.graph import START, StateGraph


class Question(TypedDict):
    question: str


class Answer(TypedDict):
    answer: str


builder = StateGraph(input=Question, output=Answer).add_node("reply", lambda state: {"answer": state["question"]})
assert builder.add_edge(START, "reply").compile().invoke({"question": "a"}) == {"answer": "a"}
