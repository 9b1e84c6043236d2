# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "jax==0.5.1",
#     "jaxlib==0.5.1",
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

    uv run --with jax==0.5.0 --with jaxlib==0.5.0 --with ml-dtypes==0.5.0 --with numpy==2.2.0 --with opt-einsum==3.4.0 --with scipy==1.14.1 reproducer.py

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
  func.func public @main(%arg0: tensor<198xi32>, %arg1: tensor<2x10x10xf32>) -> (tensor<200x10x10xf32> {jax.result_info = "[0]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<200x10x10xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %2 = "stablehlo.scatter"(%0, %1, %arg1) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      stablehlo.return %arg3 : tensor<f32>
    }) : (tensor<200x10x10xf32>, tensor<1xi32>, tensor<2x10x10xf32>) -> tensor<200x10x10xf32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %3:3 = stablehlo.while(%iterArg = %arg0, %iterArg_1 = %c_0, %iterArg_2 = %2) : tensor<198xi32>, tensor<i32>, tensor<200x10x10xf32>
     cond {
      %c_3 = stablehlo.constant dense<198> : tensor<i32>
      %4 = stablehlo.compare  LT, %iterArg_1, %c_3,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %4 : tensor<i1>
    } do {
      %c_3 = stablehlo.constant dense<0> : tensor<i32>
      %4 = stablehlo.compare  LT, %iterArg_1, %c_3,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %5 = stablehlo.convert %iterArg_1 : tensor<i32>
      %c_4 = stablehlo.constant dense<198> : tensor<i32>
      %6 = stablehlo.add %5, %c_4 : tensor<i32>
      %7 = stablehlo.select %4, %6, %iterArg_1 : tensor<i1>, tensor<i32>
      %8 = stablehlo.dynamic_slice %iterArg, %7, sizes = [1] : (tensor<198xi32>, tensor<i32>) -> tensor<1xi32>
      %9 = stablehlo.reshape %8 : (tensor<1xi32>) -> tensor<i32>
      %10 = func.call @f1(%iterArg_2, %9) : (tensor<200x10x10xf32>, tensor<i32>) -> tensor<200x10x10xf32>
      %c_5 = stablehlo.constant dense<1> : tensor<i32>
      %11 = stablehlo.add %iterArg_1, %c_5 : tensor<i32>
      stablehlo.return %iterArg, %11, %10 : tensor<198xi32>, tensor<i32>, tensor<200x10x10xf32>
    }
    return %3#2 : tensor<200x10x10xf32>
  }
  func.func private @f1(%arg0: tensor<200x10x10xf32>, %arg1: tensor<i32>) -> tensor<200x10x10xf32> {
    %c = stablehlo.constant dense<2> : tensor<i32>
    %0 = stablehlo.subtract %arg1, %c : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare  LT, %0, %c_0,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_1 = stablehlo.constant dense<200> : tensor<i32>
    %2 = stablehlo.add %0, %c_1 : tensor<i32>
    %3 = stablehlo.select %1, %2, %0 : tensor<i1>, tensor<i32>
    %4 = stablehlo.compare  LT, %c_0, %c_0,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_2 = stablehlo.constant dense<10> : tensor<i32>
    %5 = stablehlo.add %c_0, %c_2 : tensor<i32>
    %6 = stablehlo.select %4, %5, %c_0 : tensor<i1>, tensor<i32>
    %7 = stablehlo.compare  LT, %c_0, %c_0,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %8 = stablehlo.add %c_0, %c_2 : tensor<i32>
    %9 = stablehlo.select %7, %8, %c_0 : tensor<i1>, tensor<i32>
    %10 = stablehlo.dynamic_slice %arg0, %3, %6, %9, sizes = [1, 10, 10] : (tensor<200x10x10xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x10x10xf32>
    %11 = stablehlo.reshape %10 : (tensor<1x10x10xf32>) -> tensor<10x10xf32>
    %c_3 = stablehlo.constant dense<1> : tensor<i32>
    %12 = stablehlo.subtract %arg1, %c_3 : tensor<i32>
    %13 = stablehlo.compare  LT, %12, %c_0,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %14 = stablehlo.add %12, %c_1 : tensor<i32>
    %15 = stablehlo.select %13, %14, %12 : tensor<i1>, tensor<i32>
    %16 = stablehlo.compare  LT, %c_0, %c_0,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %17 = stablehlo.add %c_0, %c_2 : tensor<i32>
    %18 = stablehlo.select %16, %17, %c_0 : tensor<i1>, tensor<i32>
    %19 = stablehlo.compare  LT, %c_0, %c_0,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %20 = stablehlo.add %c_0, %c_2 : tensor<i32>
    %21 = stablehlo.select %19, %20, %c_0 : tensor<i1>, tensor<i32>
    %22 = stablehlo.dynamic_slice %arg0, %15, %18, %21, sizes = [1, 10, 10] : (tensor<200x10x10xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x10x10xf32>
    %23 = stablehlo.reshape %22 : (tensor<1x10x10xf32>) -> tensor<10x10xf32>
    %24 = stablehlo.sine %23 : tensor<10x10xf32>
    %25 = stablehlo.add %11, %24 : tensor<10x10xf32>
    %cst = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %26 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x10xf32>
    %27 = stablehlo.multiply %26, %25 : tensor<10x10xf32>
    %28 = stablehlo.compare  LT, %arg1, %c_0,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %29 = stablehlo.add %arg1, %c_1 : tensor<i32>
    %30 = stablehlo.select %28, %29, %arg1 : tensor<i1>, tensor<i32>
    %31 = stablehlo.broadcast_in_dim %30, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %32 = "stablehlo.scatter"(%arg0, %31, %27) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      stablehlo.return %arg3 : tensor<f32>
    }) : (tensor<200x10x10xf32>, tensor<1xi32>, tensor<10x10xf32>) -> tensor<200x10x10xf32>
    return %32 : tensor<200x10x10xf32>
  }
}
"""
INPUTS = [  # Each has a type, a shape and, if it is a scalar that the program depends on, a value.
    ("int32", [198], None),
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
