"""Run control, breakpoints and expressions, written once above the target protocol.

From the top down: `commands` are text over the typed `methods`, which `debugger` joins into one
class. Those draw on `running`, `stopping`, `values`, `origin`, `plots` and `tensors`. A `scope`
evaluates `expressions` with the `names` of one frame; `calls` finds the frames, and `code` says
what is at an address.
"""
