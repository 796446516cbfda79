"""Time durable steps that do nothing on LangGraph, and print the figures as JSON.

Usage: langgraph_peer.py chain|fan-out STEPS DATABASE

Only the graph's run is timed, without Python's start and the imports.
"""

import json
import operator
import resource
import sys
import time
from typing import Annotated, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

AT_A_TIME = 16


class Tally(TypedDict):
    """A count and no list of answers, so that a checkpoint stays small."""

    answered: Annotated[int, operator.add]


def request(state: Tally) -> Tally:
    return {"answered": 1}


def chain(steps: int) -> StateGraph[Tally]:
    def following(state: Tally) -> str:
        return "request" if state["answered"] < steps else END

    return StateGraph(Tally).add_node(request).add_edge(START, "request").add_conditional_edges("request", following)


def fan_out(steps: int) -> StateGraph[Tally]:
    def scatter(state: Tally) -> list[Send]:
        return [Send("request", state) for _ in range(steps)]

    return StateGraph(Tally).add_node(request).add_conditional_edges(START, scatter)


def measure(graph: StateGraph[Tally], steps: int, database: str) -> dict[str, float]:
    with SqliteSaver.from_conn_string(database) as saver:
        saver.setup()
        runnable = graph.compile(saver)
        began = time.perf_counter()
        tally = runnable.invoke(
            Tally(answered=0),
            {"configurable": {"thread_id": "1"}, "recursion_limit": 2 * steps, "max_concurrency": AT_A_TIME},
            durability="sync",
        )
        seconds = time.perf_counter() - began
    if tally["answered"] != steps:
        sys.exit(f"LangGraph took {tally['answered']} steps of {steps}")
    return {"per_second": steps / seconds, "peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


if __name__ == "__main__":
    shape, count, path = sys.argv[1:]
    build = {"chain": chain, "fan-out": fan_out}[shape]
    print(json.dumps(measure(build(int(count)), int(count), path)))
