"""Taking samples.

Blocks of points enter, and samples leave. `Sampler` answers a search from the store or from an `Executor`, which is
this machine or a cluster. Each machine has a `Runner`, which builds the environments and starts the probe in them.
Each process has a sandbox from `isolation`, and is either timed or, in an `inspection`, watched.
Processes that live at one time are a `Company`. `Anchors` and `Parents` keep the ones that outlast a block.
This package may import `workloads` and the layers below that.
"""
