"""Sum a chunked random array; only a few chunks need be in memory at once. Prints nothing."""

import dask.array as da

da.random.random((400, 250_000), chunks=(1, 250_000)).sum().compute(optimize_graph=False, scheduler="sync")
