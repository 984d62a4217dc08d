"""With TRITON_INTERPRET=1: save every value that each variable takes in a kernel's first program.

The arguments are the .npz file to write, and names from `kernels.CASES`.
"""

import sys
from collections import defaultdict

import kernels
import numpy as np
import torch
from triton.runtime.interpreter import interpreter_builder

seen = defaultdict(list)


def trace(frame, event, _):
    code = frame.f_code
    if not code.co_name.endswith("_kernel") or any(interpreter_builder.grid_idx):
        return None
    for name, value in frame.f_locals.items():
        data = getattr(getattr(value, "handle", None), "data", None)
        earlier = seen[f"{code.co_name}.{name}"]
        if data is not None and not (earlier and np.array_equal(earlier[-1], data)):
            earlier.append(np.array(data))
    return trace


sys.settrace(trace)
for case in sys.argv[2:]:
    torch.manual_seed(0)
    kernels.CASES[case]()
sys.settrace(None)
np.savez(sys.argv[1], **{f"{k}.{i}": each for k in seen for i, each in enumerate(seen[k])})
