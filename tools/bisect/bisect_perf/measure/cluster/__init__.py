"""Measuring on the workers of a `dask.distributed` scheduler.

`client` is the executor, `worker` is what runs on the other machines, and `payloads` is what travels between them.
Only `--cluster` imports this package, so that Dask stays optional.
"""
