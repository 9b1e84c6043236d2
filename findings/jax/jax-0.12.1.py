# /// script
# requires-python = "==3.13.*"
# dependencies = [
#     "jax==0.12.1",
#     "jaxlib==0.12.1",
#     "ml-dtypes==0.7.0",
#     "numpy==2.5.5",
#     "opt-einsum==3.4.0",
#     "scipy==1.18.1",
# ]
# ///
"""Times running one StableHLO program, on made-up inputs.

It is slow with the versions above:

    uv run reproducer.py

It is fast with these:

    uv run --with jax==0.12.0.1 --with jaxlib==0.12.0.1 --with ml-dtypes==0.7.0 --with numpy==2.5.5 --with opt-einsum==3.4.0 --with scipy==1.18.1 reproducer.py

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
  func.func public @main(%arg0: tensor<10x10xf32>, %arg1: tensor<10x10xf32>) -> (tensor<10x10xf32> {jax.result_info = "result[0]"}, tensor<10x10xf32> {jax.result_info = "result[1]"}, tensor<198x10x10xf32> {jax.result_info = "result[2]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<198x10x10xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1:4 = stablehlo.while(%iterArg = %c, %iterArg_0 = %arg0, %iterArg_1 = %arg1, %iterArg_2 = %0) : tensor<i32>, tensor<10x10xf32>, tensor<10x10xf32>, tensor<198x10x10xf32>
    cond {
      %c_3 = stablehlo.constant dense<198> : tensor<i32>
      %2 = stablehlo.compare LT, %iterArg, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %2 : tensor<i1>
    } do {
      %2 = stablehlo.sine %iterArg_1 : tensor<10x10xf32>
      %3 = stablehlo.add %iterArg_0, %2 : tensor<10x10xf32>
      %cst_3 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
      %4 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<10x10xf32>
      %5 = stablehlo.multiply %4, %3 : tensor<10x10xf32>
      %6 = func.call @f1(%iterArg_2, %5, %iterArg) : (tensor<198x10x10xf32>, tensor<10x10xf32>, tensor<i32>) -> tensor<198x10x10xf32>
      %c_4 = stablehlo.constant dense<1> : tensor<i32>
      %7 = stablehlo.add %iterArg, %c_4 : tensor<i32>
      stablehlo.return %7, %iterArg_1, %5, %6 : tensor<i32>, tensor<10x10xf32>, tensor<10x10xf32>, tensor<198x10x10xf32>
    }
    return %1#1, %1#2, %1#3 : tensor<10x10xf32>, tensor<10x10xf32>, tensor<198x10x10xf32>
  }
  func.func private @f1(%arg0: tensor<198x10x10xf32>, %arg1: tensor<10x10xf32>, %arg2: tensor<i32>) -> tensor<198x10x10xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1, 2] : (tensor<10x10xf32>) -> tensor<1x10x10xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c, %c_0 : (tensor<198x10x10xf32>, tensor<1x10x10xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<198x10x10xf32>
    return %1 : tensor<198x10x10xf32>
  }
}
"""
INPUTS = [  # Each has a type, a shape and, if it is a scalar that the program depends on, a value.
    ("float32", [10, 10], None),
    ("float32", [10, 10], None),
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
