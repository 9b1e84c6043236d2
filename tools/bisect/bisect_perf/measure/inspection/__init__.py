"""Runs that are watched and not timed. `Runner.inspect` starts them all, and its `watch` says what is recorded.

| watch | records | read by |
|---|---|---|
| `checks` | whose code ran, what was written, and which errors were swallowed | `checks` |
| `program` | a fingerprint of the lowered program | the search |
| `costs` | phases, sampled stacks and JAX's programs | `observer`, for an explanation |
| `calls` | how often each function was called | `observer`, for an explanation |
| `outputs` | which functions ran, and what they gave | `observer`, for a patch |

Each has a process of its own, since counting calls or comparing outputs would distort the costs.
"""
