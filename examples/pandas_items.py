"""Walk the columns of a wide frame, once: a second walk is served from a cache."""

import time

import numpy as np
import pandas as pd

frame = pd.DataFrame(np.zeros((50, 5000)))
start = time.perf_counter()
list(frame.items())
print(time.perf_counter() - start)
