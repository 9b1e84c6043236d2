# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "jax==0.7.1",
#     "jaxlib==0.7.1",
#     "ml-dtypes==0.5.0",
#     "numpy==2.2.0",
#     "opt-einsum==3.4.0",
#     "scipy==1.14.1",
# ]
# ///
"""Times compiling one StableHLO program, on made-up inputs.

It is slow with the versions above:

    uv run reproducer.py

It is fast with these:

    uv run --with jax==0.7.0 --with jaxlib==0.7.0 --with ml-dtypes==0.5.0 --with numpy==2.2.0 --with opt-einsum==3.4.0 --with scipy==1.14.1 reproducer.py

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
  func.func public @main(%arg0: tensor<2x10x10xf32>) -> (tensor<2x10x10xf32> {jax.result_info = "result[0]"}) {
    %0 = stablehlo.slice %arg0 [0:1, 0:10, 0:10] : (tensor<2x10x10xf32>) -> tensor<1x10x10xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x10x10xf32>) -> tensor<10x10xf32>
    %2 = stablehlo.slice %arg0 [1:2, 0:10, 0:10] : (tensor<2x10x10xf32>) -> tensor<1x10x10xf32>
    %3 = stablehlo.reshape %2 : (tensor<1x10x10xf32>) -> tensor<10x10xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<198x10x10xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %5:4 = stablehlo.while(%iterArg = %c, %iterArg_4 = %1, %iterArg_5 = %3, %iterArg_6 = %4) : tensor<i32>, tensor<10x10xf32>, tensor<10x10xf32>, tensor<198x10x10xf32>
    cond {
      %c_7 = stablehlo.constant dense<198> : tensor<i32>
      %19 = stablehlo.compare  LT, %iterArg, %c_7,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %19 : tensor<i1>
    } do {
      %19:3 = func.call @f1(%iterArg_4, %iterArg_5) : (tensor<10x10xf32>, tensor<10x10xf32>) -> (tensor<10x10xf32>, tensor<10x10xf32>, tensor<10x10xf32>)
      %20 = stablehlo.broadcast_in_dim %19#2, dims = [1, 2] : (tensor<10x10xf32>) -> tensor<1x10x10xf32>
      %c_7 = stablehlo.constant dense<0> : tensor<i32>
      %21 = stablehlo.dynamic_update_slice %iterArg_6, %20, %iterArg, %c_7, %c_7 : (tensor<198x10x10xf32>, tensor<1x10x10xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<198x10x10xf32>
      %c_8 = stablehlo.constant dense<1> : tensor<i32>
      %22 = stablehlo.add %iterArg, %c_8 : tensor<i32>
      stablehlo.return %22, %19#0, %19#1, %21 : tensor<i32>, tensor<10x10xf32>, tensor<10x10xf32>, tensor<198x10x10xf32>
    }
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_1 = stablehlo.constant dense<2.000000e+04> : tensor<f32>
    %6 = stablehlo.divide %cst_0, %cst_1 : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [] : (tensor<f32>) -> tensor<200x10x10xf32>
    %8 = stablehlo.slice %7 [0:2, 0:10, 0:10] : (tensor<200x10x10xf32>) -> tensor<2x10x10xf32>
    %9 = stablehlo.slice %7 [2:200, 0:10, 0:10] : (tensor<200x10x10xf32>) -> tensor<198x10x10xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<10x10xf32>
    %11 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<10x10xf32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %12:5 = stablehlo.while(%iterArg = %9, %iterArg_4 = %5#3, %iterArg_5 = %c_3, %iterArg_6 = %10, %iterArg_7 = %11) : tensor<198x10x10xf32>, tensor<198x10x10xf32>, tensor<i32>, tensor<10x10xf32>, tensor<10x10xf32>
    cond {
      %c_8 = stablehlo.constant dense<198> : tensor<i32>
      %19 = stablehlo.compare  LT, %iterArg_5, %c_8,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %19 : tensor<i1>
    } do {
      %c_8 = stablehlo.constant dense<198> : tensor<i32>
      %19 = stablehlo.subtract %c_8, %iterArg_5 : tensor<i32>
      %c_9 = stablehlo.constant dense<1> : tensor<i32>
      %20 = stablehlo.subtract %19, %c_9 : tensor<i32>
      %c_10 = stablehlo.constant dense<0> : tensor<i32>
      %21 = stablehlo.dynamic_slice %iterArg, %20, %c_10, %c_10, sizes = [1, 10, 10] : (tensor<198x10x10xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x10x10xf32>
      %22 = stablehlo.reshape %21 : (tensor<1x10x10xf32>) -> tensor<10x10xf32>
      %23 = stablehlo.dynamic_slice %iterArg_4, %20, %c_10, %c_10, sizes = [1, 10, 10] : (tensor<198x10x10xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x10x10xf32>
      %24 = stablehlo.reshape %23 : (tensor<1x10x10xf32>) -> tensor<10x10xf32>
      %25:2 = func.call @f2(%iterArg_6, %iterArg_7, %22, %24) : (tensor<10x10xf32>, tensor<10x10xf32>, tensor<10x10xf32>, tensor<10x10xf32>) -> (tensor<10x10xf32>, tensor<10x10xf32>)
      %26 = stablehlo.add %iterArg_5, %c_9 : tensor<i32>
      stablehlo.return %iterArg, %iterArg_4, %26, %25#0, %25#1 : tensor<198x10x10xf32>, tensor<198x10x10xf32>, tensor<i32>, tensor<10x10xf32>, tensor<10x10xf32>
    }
    %13 = stablehlo.broadcast_in_dim %12#4, dims = [1, 2] : (tensor<10x10xf32>) -> tensor<1x10x10xf32>
    %14 = stablehlo.pad %13, %cst_2, low = [1, 0, 0], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x10x10xf32>, tensor<f32>) -> tensor<2x10x10xf32>
    %15 = stablehlo.add %8, %14 : tensor<2x10x10xf32>
    %16 = stablehlo.broadcast_in_dim %12#3, dims = [1, 2] : (tensor<10x10xf32>) -> tensor<1x10x10xf32>
    %17 = stablehlo.pad %16, %cst_2, low = [0, 0, 0], high = [1, 0, 0], interior = [0, 0, 0] : (tensor<1x10x10xf32>, tensor<f32>) -> tensor<2x10x10xf32>
    %18 = stablehlo.add %15, %17 : tensor<2x10x10xf32>
    return %18 : tensor<2x10x10xf32>
  }
  func.func private @f1(%arg0: tensor<10x10xf32>, %arg1: tensor<10x10xf32>) -> (tensor<10x10xf32>, tensor<10x10xf32>, tensor<10x10xf32>) {
    %0 = stablehlo.sine %arg1 : tensor<10x10xf32>
    %1 = stablehlo.cosine %arg1 : tensor<10x10xf32>
    %2 = stablehlo.add %arg0, %0 : tensor<10x10xf32>
    %cst = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x10xf32>
    %4 = stablehlo.multiply %3, %2 : tensor<10x10xf32>
    return %arg1, %4, %1 : tensor<10x10xf32>, tensor<10x10xf32>, tensor<10x10xf32>
  }
  func.func private @f2(%arg0: tensor<10x10xf32>, %arg1: tensor<10x10xf32>, %arg2: tensor<10x10xf32>, %arg3: tensor<10x10xf32>) -> (tensor<10x10xf32>, tensor<10x10xf32>) {
    %0 = stablehlo.add %arg1, %arg2 : tensor<10x10xf32>
    %cst = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x10xf32>
    %2 = stablehlo.multiply %1, %0 : tensor<10x10xf32>
    %3 = stablehlo.multiply %2, %arg3 : tensor<10x10xf32>
    %4 = stablehlo.add %arg0, %3 : tensor<10x10xf32>
    return %2, %4 : tensor<10x10xf32>, tensor<10x10xf32>
  }
}
"""
INPUTS = [  # Each has a type, a shape and, if it is a scalar that the program depends on, a value.
    ("float32", [2, 10, 10], None),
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
    compile_program()
    seconds.append(time.perf_counter() - started)
print(f"compiling: {statistics.median(seconds[1:] or seconds) * 1e3:.6f} ms")
if sys.argv[1:]:
    with open(sys.argv[1], "w") as file:
        file.write(executable.hlo_modules()[0].to_string())
