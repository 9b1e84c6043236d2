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
  func.func public @main(%arg0: tensor<16x16xf32>, %arg1: tensor<16x16xf32>, %arg2: tensor<200x4x16xf32>) -> (tensor<16x16xf32> {jax.result_info = "[0]"}, tensor<16x16xf32> {jax.result_info = "[1]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x16xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<200x4x16xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<200x4x16xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<200x4x16xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<200x4x16xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %5:9 = stablehlo.while(%iterArg = %arg2, %iterArg_8 = %arg1, %iterArg_9 = %arg0, %iterArg_10 = %c, %iterArg_11 = %0, %iterArg_12 = %1, %iterArg_13 = %2, %iterArg_14 = %3, %iterArg_15 = %4) : tensor<200x4x16xf32>, tensor<16x16xf32>, tensor<16x16xf32>, tensor<i32>, tensor<4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>
     cond {
      %c_16 = stablehlo.constant dense<200> : tensor<i32>
      %15 = stablehlo.compare  LT, %iterArg_10, %c_16,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %15 : tensor<i1>
    } do {
      %c_16 = stablehlo.constant dense<0> : tensor<i32>
      %15 = stablehlo.compare  LT, %iterArg_10, %c_16,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %16 = stablehlo.convert %iterArg_10 : tensor<i32>
      %c_17 = stablehlo.constant dense<200> : tensor<i32>
      %17 = stablehlo.add %16, %c_17 : tensor<i32>
      %18 = stablehlo.select %15, %17, %iterArg_10 : tensor<i1>, tensor<i32>
      %c_18 = stablehlo.constant dense<0> : tensor<i32>
      %19 = stablehlo.dynamic_slice %iterArg, %18, %c_18, %c_18, sizes = [1, 4, 16] : (tensor<200x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x4x16xf32>
      %20 = stablehlo.reshape %19 : (tensor<1x4x16xf32>) -> tensor<4x16xf32>
      %21:5 = func.call @f1(%iterArg_8, %iterArg_9, %iterArg_11, %20) : (tensor<16x16xf32>, tensor<16x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>) -> (tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>)
      %22 = stablehlo.broadcast_in_dim %21#1, dims = [1, 2] : (tensor<4x16xf32>) -> tensor<1x4x16xf32>
      %23 = stablehlo.compare  LT, %iterArg_10, %c_16,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %24 = stablehlo.convert %iterArg_10 : tensor<i32>
      %25 = stablehlo.add %24, %c_17 : tensor<i32>
      %26 = stablehlo.select %23, %25, %iterArg_10 : tensor<i1>, tensor<i32>
      %27 = stablehlo.dynamic_update_slice %iterArg_12, %22, %26, %c_18, %c_18 : (tensor<200x4x16xf32>, tensor<1x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<200x4x16xf32>
      %28 = stablehlo.broadcast_in_dim %21#2, dims = [1, 2] : (tensor<4x16xf32>) -> tensor<1x4x16xf32>
      %29 = stablehlo.compare  LT, %iterArg_10, %c_16,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %30 = stablehlo.convert %iterArg_10 : tensor<i32>
      %31 = stablehlo.add %30, %c_17 : tensor<i32>
      %32 = stablehlo.select %29, %31, %iterArg_10 : tensor<i1>, tensor<i32>
      %33 = stablehlo.dynamic_update_slice %iterArg_13, %28, %32, %c_18, %c_18 : (tensor<200x4x16xf32>, tensor<1x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<200x4x16xf32>
      %34 = stablehlo.broadcast_in_dim %21#3, dims = [1, 2] : (tensor<4x16xf32>) -> tensor<1x4x16xf32>
      %35 = stablehlo.compare  LT, %iterArg_10, %c_16,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %36 = stablehlo.convert %iterArg_10 : tensor<i32>
      %37 = stablehlo.add %36, %c_17 : tensor<i32>
      %38 = stablehlo.select %35, %37, %iterArg_10 : tensor<i1>, tensor<i32>
      %39 = stablehlo.dynamic_update_slice %iterArg_14, %34, %38, %c_18, %c_18 : (tensor<200x4x16xf32>, tensor<1x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<200x4x16xf32>
      %40 = stablehlo.broadcast_in_dim %21#4, dims = [1, 2] : (tensor<4x16xf32>) -> tensor<1x4x16xf32>
      %41 = stablehlo.compare  LT, %iterArg_10, %c_16,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %42 = stablehlo.convert %iterArg_10 : tensor<i32>
      %43 = stablehlo.add %42, %c_17 : tensor<i32>
      %44 = stablehlo.select %41, %43, %iterArg_10 : tensor<i1>, tensor<i32>
      %45 = stablehlo.dynamic_update_slice %iterArg_15, %40, %44, %c_18, %c_18 : (tensor<200x4x16xf32>, tensor<1x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<200x4x16xf32>
      %c_19 = stablehlo.constant dense<1> : tensor<i32>
      %46 = stablehlo.add %iterArg_10, %c_19 : tensor<i32>
      stablehlo.return %iterArg, %iterArg_8, %iterArg_9, %46, %21#0, %27, %33, %39, %45 : tensor<200x4x16xf32>, tensor<16x16xf32>, tensor<16x16xf32>, tensor<i32>, tensor<4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>
    }
    %cst_4 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<200x4x16xf32>
    %7 = stablehlo.multiply %6, %5#5 : tensor<200x4x16xf32>
    %cst_5 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_6 = stablehlo.constant dense<1.280000e+04> : tensor<f32>
    %8 = stablehlo.divide %cst_5, %cst_6 : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [] : (tensor<f32>) -> tensor<200x4x16xf32>
    %10 = stablehlo.multiply %9, %7 : tensor<200x4x16xf32>
    %11 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x16xf32>
    %12 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x16xf32>
    %13 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x16xf32>
    %c_7 = stablehlo.constant dense<0> : tensor<i32>
    %14:10 = stablehlo.while(%iterArg = %10, %iterArg_8 = %5#6, %iterArg_9 = %arg2, %iterArg_10 = %5#7, %iterArg_11 = %5#8, %iterArg_12 = %arg1, %iterArg_13 = %c_7, %iterArg_14 = %12, %iterArg_15 = %13, %iterArg_16 = %11) : tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<16x16xf32>, tensor<i32>, tensor<16x16xf32>, tensor<16x16xf32>, tensor<4x16xf32>
     cond {
      %c_17 = stablehlo.constant dense<200> : tensor<i32>
      %15 = stablehlo.compare  LT, %iterArg_13, %c_17,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %15 : tensor<i1>
    } do {
      %c_17 = stablehlo.constant dense<200> : tensor<i32>
      %15 = stablehlo.subtract %c_17, %iterArg_13 : tensor<i32>
      %c_18 = stablehlo.constant dense<1> : tensor<i32>
      %16 = stablehlo.subtract %15, %c_18 : tensor<i32>
      %c_19 = stablehlo.constant dense<0> : tensor<i32>
      %17 = stablehlo.compare  LT, %16, %c_19,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %18 = stablehlo.convert %16 : tensor<i32>
      %c_20 = stablehlo.constant dense<200> : tensor<i32>
      %19 = stablehlo.add %18, %c_20 : tensor<i32>
      %20 = stablehlo.select %17, %19, %16 : tensor<i1>, tensor<i32>
      %c_21 = stablehlo.constant dense<0> : tensor<i32>
      %21 = stablehlo.dynamic_slice %iterArg, %20, %c_21, %c_21, sizes = [1, 4, 16] : (tensor<200x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x4x16xf32>
      %22 = stablehlo.reshape %21 : (tensor<1x4x16xf32>) -> tensor<4x16xf32>
      %23 = stablehlo.compare  LT, %16, %c_19,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %24 = stablehlo.convert %16 : tensor<i32>
      %25 = stablehlo.add %24, %c_20 : tensor<i32>
      %26 = stablehlo.select %23, %25, %16 : tensor<i1>, tensor<i32>
      %27 = stablehlo.dynamic_slice %iterArg_8, %26, %c_21, %c_21, sizes = [1, 4, 16] : (tensor<200x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x4x16xf32>
      %28 = stablehlo.reshape %27 : (tensor<1x4x16xf32>) -> tensor<4x16xf32>
      %29 = stablehlo.compare  LT, %16, %c_19,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %30 = stablehlo.convert %16 : tensor<i32>
      %31 = stablehlo.add %30, %c_20 : tensor<i32>
      %32 = stablehlo.select %29, %31, %16 : tensor<i1>, tensor<i32>
      %33 = stablehlo.dynamic_slice %iterArg_9, %32, %c_21, %c_21, sizes = [1, 4, 16] : (tensor<200x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x4x16xf32>
      %34 = stablehlo.reshape %33 : (tensor<1x4x16xf32>) -> tensor<4x16xf32>
      %35 = stablehlo.compare  LT, %16, %c_19,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %36 = stablehlo.convert %16 : tensor<i32>
      %37 = stablehlo.add %36, %c_20 : tensor<i32>
      %38 = stablehlo.select %35, %37, %16 : tensor<i1>, tensor<i32>
      %39 = stablehlo.dynamic_slice %iterArg_10, %38, %c_21, %c_21, sizes = [1, 4, 16] : (tensor<200x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x4x16xf32>
      %40 = stablehlo.reshape %39 : (tensor<1x4x16xf32>) -> tensor<4x16xf32>
      %41 = stablehlo.compare  LT, %16, %c_19,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %42 = stablehlo.convert %16 : tensor<i32>
      %43 = stablehlo.add %42, %c_20 : tensor<i32>
      %44 = stablehlo.select %41, %43, %16 : tensor<i1>, tensor<i32>
      %45 = stablehlo.dynamic_slice %iterArg_11, %44, %c_21, %c_21, sizes = [1, 4, 16] : (tensor<200x4x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x4x16xf32>
      %46 = stablehlo.reshape %45 : (tensor<1x4x16xf32>) -> tensor<4x16xf32>
      %47:3 = func.call @f2(%iterArg_12, %iterArg_14, %iterArg_15, %iterArg_16, %22, %28, %34, %40, %46) : (tensor<16x16xf32>, tensor<16x16xf32>, tensor<16x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>) -> (tensor<16x16xf32>, tensor<16x16xf32>, tensor<4x16xf32>)
      %48 = stablehlo.add %iterArg_13, %c_18 : tensor<i32>
      stablehlo.return %iterArg, %iterArg_8, %iterArg_9, %iterArg_10, %iterArg_11, %iterArg_12, %48, %47#0, %47#1, %47#2 : tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<200x4x16xf32>, tensor<16x16xf32>, tensor<i32>, tensor<16x16xf32>, tensor<16x16xf32>, tensor<4x16xf32>
    }
    return %14#8, %14#7 : tensor<16x16xf32>, tensor<16x16xf32>
  }
  func.func private @f1(%arg0: tensor<16x16xf32>, %arg1: tensor<16x16xf32>, %arg2: tensor<4x16xf32>, %arg3: tensor<4x16xf32>) -> (tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>) {
    %0 = stablehlo.dot_general %arg2, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16xf32>, tensor<16x16xf32>) -> tensor<4x16xf32>
    %1 = stablehlo.dot_general %arg3, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16xf32>, tensor<16x16xf32>) -> tensor<4x16xf32>
    %2 = stablehlo.add %0, %1 : tensor<4x16xf32>
    %3 = stablehlo.tanh %2 : tensor<4x16xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x16xf32>
    %5 = stablehlo.subtract %4, %3 : tensor<4x16xf32>
    return %3, %3, %arg2, %3, %5 : tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>, tensor<4x16xf32>
  }
  func.func private @f2(%arg0: tensor<16x16xf32>, %arg1: tensor<16x16xf32>, %arg2: tensor<16x16xf32>, %arg3: tensor<4x16xf32>, %arg4: tensor<4x16xf32>, %arg5: tensor<4x16xf32>, %arg6: tensor<4x16xf32>, %arg7: tensor<4x16xf32>, %arg8: tensor<4x16xf32>) -> (tensor<16x16xf32>, tensor<16x16xf32>, tensor<4x16xf32>) {
    %0 = stablehlo.add %arg3, %arg4 : tensor<4x16xf32>
    %1 = stablehlo.multiply %0, %arg8 : tensor<4x16xf32>
    %2 = stablehlo.multiply %1, %arg7 : tensor<4x16xf32>
    %3 = stablehlo.add %1, %2 : tensor<4x16xf32>
    %4 = stablehlo.dot_general %3, %arg6, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16xf32>, tensor<4x16xf32>) -> tensor<16x16xf32>
    %5 = stablehlo.transpose %4, dims = [1, 0] : (tensor<16x16xf32>) -> tensor<16x16xf32>
    %6 = stablehlo.dot_general %3, %arg5, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16xf32>, tensor<4x16xf32>) -> tensor<16x16xf32>
    %7 = stablehlo.transpose %6, dims = [1, 0] : (tensor<16x16xf32>) -> tensor<16x16xf32>
    %8 = stablehlo.dot_general %3, %arg0, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x16xf32>, tensor<16x16xf32>) -> tensor<4x16xf32>
    %9 = stablehlo.add %arg1, %7 : tensor<16x16xf32>
    %10 = stablehlo.add %arg2, %5 : tensor<16x16xf32>
    return %9, %10, %8 : tensor<16x16xf32>, tensor<16x16xf32>, tensor<4x16xf32>
  }
}
"""
INPUTS = [  # Each has a type, a shape and, if it is a scalar that the program depends on, a value.
    ("float32", [16, 16], None),
    ("float32", [16, 16], None),
    ("float32", [200, 4, 16], None),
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
