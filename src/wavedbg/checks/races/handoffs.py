"""The order that atomics and flags make between waves, as a graph of what each wave knows.

A release adds a node for the wave's past, with an edge to what the wave knew. An acquire joins the
location's node to the wave's. No vector clocks are kept, since a grid has too many waves: the
graph is searched, and only when barriers do not order two accesses.
"""

from ctypes import Structure, c_uint32, sizeof
from enum import IntEnum

from wavedbg.checks.log import words
from wavedbg.checks.races.stamps import INDEX_SHIFT, Layout, Standpoint
from wavedbg.jit import U32, U64, Variable, View, forever, give_if, routine, when
from wavedbg.jit.memory import load, store

MOST_NODES = 2**24


class Order(IntEnum):
    NONE = 0
    UNFENCED = 1  # it was released, but for a store that may not have landed
    KNOWN = 2


class Node(Structure):
    _fields_ = (
        *words("now", "passed"),  # of a standpoint; zero in a node that only joins two others
        *words("settled"),  # the wave's stores to global memory had landed up to here
        ("first", c_uint32),
        ("second", c_uint32),
        ("visit", c_uint32),
    )


class Graph(Structure):
    _fields_ = words("nodes", "count", "stack", "visit", "asked", "asked_from", "answer")


def _node(graph: View, number: U32) -> View:
    return View(Node, graph.nodes + U64(number) * sizeof(Node))


@routine
def add(address: U64, now: U64, passed: U64, settled: U64, first: U32, second: U32) -> U32:
    graph = View(Graph, address)
    graph.count = (graph.count + 1).min(MOST_NODES - 1)
    node = _node(graph, U32(graph.count))
    node.now, node.passed, node.settled = now, passed, settled
    node.first, node.second = first, second
    return U32(graph.count)


@routine
def join(address: U64, first: U32, second: U32) -> U32:
    give_if((first == 0) | (first == second), second)
    give_if(second == 0, first)
    return add(address, U64(0), U64(0), U64(0), first, second)


@routine
def order(address: U64, layout: U64, known: U32, stamp: U64, must_land: U32) -> U32:
    """Whether a stamp is in the past of a node. In a full graph, all are."""
    graph = View(Graph, address)
    give_if(graph.count == MOST_NODES - 1, U32(Order.KNOWN))
    when_and_who = stamp >> INDEX_SHIFT << INDEX_SHIFT
    question = when_and_who | U64(must_land)
    give_if((graph.asked == question) & (graph.asked_from == U64(known)), U32(graph.answer))

    graph.visit += 1
    depth, answer = Variable(U64(0)), Variable(U32(Order.NONE))

    def push(number: U32) -> None:
        node = _node(graph, number)
        with when((number != 0) & (node.visit != U32(graph.visit))):
            node.visit = graph.visit
            store(graph.stack + depth.value * 4, number)
            depth.value += 1

    push(known)
    with forever() as search:
        search.leave_if((depth.value == 0) | (answer.value == Order.KNOWN))
        depth.value -= 1
        node = _node(graph, load(U32, graph.stack + depth.value * 4))
        then = Standpoint(View(Layout, layout), node.now, node.passed)
        with when(then.is_own(stamp) & (when_and_who < node.now)):
            landed = (must_land == 0) | (when_and_who < node.settled)
            answer.value = U32(Order.KNOWN).where(landed, Order.UNFENCED)
        with when(stamp - then.group < then.passed - then.group):
            answer.value = U32(Order.KNOWN)
        push(node.first)
        push(node.second)
    graph.asked, graph.asked_from, graph.answer = question, known, answer.value
    return answer.value
