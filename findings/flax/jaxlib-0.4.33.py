# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "jax==0.4.33",
#     "jaxlib==0.4.33",
#     "ml-dtypes==0.5.1",
#     "numpy==2.0.0",
#     "opt-einsum==3.3.0",
#     "scipy==1.14.0",
# ]
# ///
"""Times running one StableHLO program, on made-up inputs.

It is slow with the versions above:

    uv run reproducer.py

It is fast with these:

    uv run --with jax==0.4.31 --with jaxlib==0.4.31 --with ml-dtypes==0.5.1 --with numpy==2.0.0 --with opt-einsum==3.3.0 --with scipy==1.14.0 reproducer.py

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
  func.func public @main(%arg0: tensor<96xf32> {mhlo.layout_mode = "default"}, %arg1: tensor<3072x96xf32> {mhlo.layout_mode = "default"}, %arg2: tensor<2x224x224x3xf32> {mhlo.layout_mode = "default"}) -> (tensor<96xf32> {jax.result_info = "[0]", mhlo.layout_mode = "default"}, tensor<3072x96xf32> {jax.result_info = "[1]", mhlo.layout_mode = "default"}) {
    %0 = stablehlo.reshape %arg2 : (tensor<2x224x224x3xf32>) -> tensor<2x7x32x7x32x3xf32>
    %1 = stablehlo.transpose %0, dims = [0, 1, 3, 2, 4, 5] : (tensor<2x7x32x7x32x3xf32>) -> tensor<2x7x7x32x32x3xf32>
    %2 = stablehlo.reshape %1 : (tensor<2x7x7x32x32x3xf32>) -> tensor<2x7x7x3072xf32>
    %3 = stablehlo.dot_general %2, %arg1, contracting_dims = [3] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x7x7x3072xf32>, tensor<3072x96xf32>) -> tensor<2x7x7x96xf32>
    %4 = stablehlo.reshape %arg0 : (tensor<96xf32>) -> tensor<1x1x1x96xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0, 1, 2, 3] : (tensor<1x1x1x96xf32>) -> tensor<2x7x7x96xf32>
    %6 = stablehlo.add %3, %5 : tensor<2x7x7x96xf32>
    %7 = call @f1(%6) : (tensor<2x7x7x96xf32>) -> tensor<2x7x7x96xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x7x7x96xf32>
    %9 = stablehlo.multiply %8, %7 : tensor<2x7x7x96xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_1 = stablehlo.constant dense<9.408000e+03> : tensor<f32>
    %10 = stablehlo.divide %cst_0, %cst_1 : tensor<f32>
    %11 = stablehlo.broadcast_in_dim %10, dims = [] : (tensor<f32>) -> tensor<2x7x7x96xf32>
    %12 = stablehlo.multiply %11, %9 : tensor<2x7x7x96xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %13 = stablehlo.reduce(%12 init: %cst_2) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<2x7x7x96xf32>, tensor<f32>) -> tensor<96xf32>
    %14 = stablehlo.reshape %13 : (tensor<96xf32>) -> tensor<1x1x1x96xf32>
    %15 = stablehlo.reshape %14 : (tensor<1x1x1x96xf32>) -> tensor<96xf32>
    %16 = stablehlo.dot_general %12, %2, contracting_dims = [0, 1, 2] x [0, 1, 2], precision = [DEFAULT, DEFAULT] : (tensor<2x7x7x96xf32>, tensor<2x7x7x3072xf32>) -> tensor<96x3072xf32>
    %17 = stablehlo.transpose %16, dims = [1, 0] : (tensor<96x3072xf32>) -> tensor<3072x96xf32>
    return %15, %17 : tensor<96xf32>, tensor<3072x96xf32>
  }
  func.func private @f1(%arg0: tensor<2x7x7x96xf32>) -> tensor<2x7x7x96xf32> {
    return %arg0 : tensor<2x7x7x96xf32>
  }
}
"""
INPUTS = [  # Each has a type, a shape and, if it is a scalar that the program depends on, a value.
    ("float32", [96], None),
    ("float32", [3072, 96], None),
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
