from state import State


def search_web(state: State):
    return {"sources": [f"blog on {state['topic']}"], "status": "web done"}


def search_papers(state: State):
    return {"notes": [f"paper on {state['topic']}"], "status": "papers done"}


def review(state: State):
    return {"notes": state["notes"] + ["reviewed"]}


def write(state: State):
    return {"reprot": "; ".join(state["notes"])}


def after_review(state: State):
    return "ready" if state["notes"] else "retry"
