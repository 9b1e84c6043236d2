# /// script
# requires-python = "==3.13.*"
# dependencies = [
#     "jax==0.11.1",
#     "jaxlib==0.11.1",
#     "ml-dtypes==0.5.4",
#     "numpy==2.4.3",
#     "opt-einsum==3.4.0",
#     "scipy==1.17.1",
# ]
# ///
"""Times running one StableHLO program, on made-up inputs.

It is slow with the versions above:

    uv run reproducer.py

It is fast with these:

    uv run --with jax==0.11.0 --with jaxlib==0.11.0 --with ml-dtypes==0.5.4 --with numpy==2.4.3 --with opt-einsum==3.4.0 --with scipy==1.17.1 reproducer.py

Add the name of a file to have the optimised HLO written there.
"""

import statistics
import sys
import time

import jax
import numpy as np
from jaxlib import xla_client

PROGRAM = r"""
module @f0 attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<96xf32>, %arg1: tensor<588x96xf32>, %arg2: tensor<2x224x224x3xf32>) -> (tensor<2x16x16x96xf32> {jax.result_info = "result[0]"}) {
    %0 = stablehlo.reshape %arg2 : (tensor<2x224x224x3xf32>) -> tensor<2x16x14x16x14x3xf32>
    %1 = stablehlo.transpose %0, dims = [0, 1, 3, 2, 4, 5] : (tensor<2x16x14x16x14x3xf32>) -> tensor<2x16x16x14x14x3xf32>
    %2 = stablehlo.reshape %1 : (tensor<2x16x16x14x14x3xf32>) -> tensor<2x16x16x588xf32>
    %3 = stablehlo.dot_general %2, %arg1, contracting_dims = [3] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x16x588xf32>, tensor<588x96xf32>) -> tensor<2x16x16x96xf32>
    %4 = stablehlo.reshape %arg0 : (tensor<96xf32>) -> tensor<1x1x1x96xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0, 1, 2, 3] : (tensor<1x1x1x96xf32>) -> tensor<2x16x16x96xf32>
    %6 = stablehlo.add %3, %5 : tensor<2x16x16x96xf32>
    %7 = stablehlo.multiply %6, %6 : tensor<2x16x16x96xf32>
    return %7 : tensor<2x16x16x96xf32>
  }
}
"""
INPUTS = [  # Each has a type, a shape and, if it is a scalar that the program depends on, a value.
    ("float32", [96], None),
    ("float32", [588, 96], None),
    ("float32", [2, 224, 224, 3], None),
]

jax.config.update("jax_enable_x64", True)
device, random = jax.devices("cpu")[0], np.random.default_rng(0)


def made_up(kind, shape, value):
    if value is None:
        value = random.uniform(0.01, 0.1, shape) if "float" in kind or "complex" in kind else np.zeros(shape)
    return jax.device_put(np.asarray(value).astype(getattr(jax.numpy, kind + "_" * (kind == "bool"))), device)


def compile_program():
    if hasattr(device.client, "compile_and_load"):
        return device.client.compile_and_load(PROGRAM, xla_client.DeviceList((device,)))
    return device.client.compile(PROGRAM)


def run_program():
    jax.block_until_ready(executable.execute_sharded(inputs).disassemble_into_single_device_arrays())


inputs, executable, seconds = [made_up(*each) for each in INPUTS], compile_program(), []
while sum(seconds[1:]) < 0.2 and sum(seconds) < 1:  # The first time counts only if it takes long.
    started = time.perf_counter()
    run_program()
    seconds.append(time.perf_counter() - started)
print(f"running: {statistics.median(seconds[1:] or seconds) * 1e3:.6f} ms")
if sys.argv[1:]:
    with open(sys.argv[1], "w") as file:
        file.write(executable.hlo_modules()[0].to_string())
