"""The stages that the commands share.

Before a search, `smoke_runs` and `validation` turn revisions into points that are known to run. During it,
`refinement` supplies finer lines. After it, `attribution` names each step, and `interactions`, `advice` and
`explaining` follow it up. Each stage is given only the parts that it uses, and returns its notes with its result.
This package may import `explain` and the layers below that, but neither `options` nor the toolchain.
"""
