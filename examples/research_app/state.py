import operator
from typing import Annotated, TypedDict


class State(TypedDict):
    topic: str
    sources: Annotated[list[str], operator.add, "everything found so far"]
    notes: Annotated[list[str], operator.add]
    status: str
    report: str
