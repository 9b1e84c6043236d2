"""Taking samples.

Blocks of points enter, and samples leave. `Sampler` answers a search from the store or from an `Executor`, which is
this machine or a cluster. Each machine has a `Runner`, which builds the environments and starts the probe in them.
Each process has a sandbox from `isolation`, and is either timed (`timing`) or watched (`inspection`).
Before a search, `trial_runs` and `locks` turn revisions into points that are known to run.
"""
