"""The statistics. Logs of costs enter; e-values, estimates and beliefs leave. It imports only numpy: no I/O, no clock.

The error bound rests on `e_values` and `thresholds` alone. `ratios` sizes a step, and `noise` only steers.
`intermittent` adds one more way to bet, and one more condition for ruling a step out.
"""
