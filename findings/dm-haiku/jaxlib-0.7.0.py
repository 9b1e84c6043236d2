# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "jax==0.7.0",
#     "jaxlib==0.7.0",
#     "ml-dtypes==0.5.0",
#     "numpy==2.1.2",
#     "opt-einsum==3.4.0",
#     "scipy==1.14.1",
# ]
# ///
"""Times compiling one StableHLO program, on made-up inputs.

It is slow with the versions above:

    uv run reproducer.py

It is fast with these:

    uv run --with jax==0.6.2 --with jaxlib==0.6.2 --with ml-dtypes==0.5.0 --with numpy==2.1.2 --with opt-einsum==3.4.0 --with scipy==1.14.1 reproducer.py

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
  func.func public @main(%arg0: tensor<4x10xf32>, %arg1: tensor<16xf32>, %arg2: tensor<3x3x3x16xf32>, %arg3: tensor<16xf32>, %arg4: tensor<3x3x16x16xf32>, %arg5: tensor<16xf32>, %arg6: tensor<3x3x16x16xf32>, %arg7: tensor<16xf32>, %arg8: tensor<16xf32>, %arg9: tensor<16xf32>, %arg10: tensor<16xf32>, %arg11: tensor<16xf32>, %arg12: tensor<16xf32>, %arg13: tensor<16xf32>, %arg14: tensor<16xf32>, %arg15: tensor<16xf32>, %arg16: tensor<10xf32>, %arg17: tensor<16x10xf32>, %arg18: tensor<4x16x16x3xf32>) -> (tensor<f32> {jax.result_info = "result[0]"}) {
    %0 = stablehlo.convolution(%arg18, %arg2) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x3xf32>, tensor<3x3x3x16xf32>) -> tensor<4x16x16x16xf32>
    %1 = stablehlo.broadcast_in_dim %arg1, dims = [3] : (tensor<16xf32>) -> tensor<4x16x16x16xf32>
    %2 = stablehlo.add %0, %1 : tensor<4x16x16x16xf32>
    %3 = stablehlo.multiply %2, %2 : tensor<4x16x16x16xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0, 3] : (tensor<4x16xf32>) -> tensor<4x1x1x16xf32>
    %cst_0 = stablehlo.constant dense<2.560000e+02> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %7 = stablehlo.divide %5, %6 : tensor<4x1x1x16xf32>
    %cst_1 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %9 = stablehlo.add %7, %8 : tensor<4x1x1x16xf32>
    %10 = stablehlo.rsqrt %9 : tensor<4x1x1x16xf32>
    %11 = stablehlo.broadcast_in_dim %10, dims = [0, 1, 2, 3] : (tensor<4x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %12 = stablehlo.multiply %2, %11 : tensor<4x16x16x16xf32>
    %13 = stablehlo.broadcast_in_dim %arg8, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %15 = stablehlo.multiply %14, %12 : tensor<4x16x16x16xf32>
    %16 = stablehlo.broadcast_in_dim %arg7, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %18 = stablehlo.add %15, %17 : tensor<4x16x16x16xf32>
    %19 = stablehlo.broadcast_in_dim %arg9, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %21 = stablehlo.maximum %18, %20 : tensor<4x16x16x16xf32>
    %22 = stablehlo.convolution(%21, %arg4) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x16xf32>, tensor<3x3x16x16xf32>) -> tensor<4x16x16x16xf32>
    %23 = stablehlo.broadcast_in_dim %arg3, dims = [3] : (tensor<16xf32>) -> tensor<4x16x16x16xf32>
    %24 = stablehlo.add %22, %23 : tensor<4x16x16x16xf32>
    %25 = stablehlo.multiply %24, %24 : tensor<4x16x16x16xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %26 = stablehlo.reduce(%25 init: %cst_2) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [0, 3] : (tensor<4x16xf32>) -> tensor<4x1x1x16xf32>
    %28 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %29 = stablehlo.divide %27, %28 : tensor<4x1x1x16xf32>
    %30 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %31 = stablehlo.add %29, %30 : tensor<4x1x1x16xf32>
    %32 = stablehlo.rsqrt %31 : tensor<4x1x1x16xf32>
    %33 = stablehlo.broadcast_in_dim %32, dims = [0, 1, 2, 3] : (tensor<4x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %34 = stablehlo.multiply %24, %33 : tensor<4x16x16x16xf32>
    %35 = stablehlo.broadcast_in_dim %arg11, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %36 = stablehlo.broadcast_in_dim %35, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %37 = stablehlo.multiply %36, %34 : tensor<4x16x16x16xf32>
    %38 = stablehlo.broadcast_in_dim %arg10, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %39 = stablehlo.broadcast_in_dim %38, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %40 = stablehlo.add %37, %39 : tensor<4x16x16x16xf32>
    %41 = stablehlo.broadcast_in_dim %arg12, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %42 = stablehlo.broadcast_in_dim %41, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %43 = stablehlo.maximum %40, %42 : tensor<4x16x16x16xf32>
    %44 = stablehlo.convolution(%43, %arg6) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x16xf32>, tensor<3x3x16x16xf32>) -> tensor<4x16x16x16xf32>
    %45 = stablehlo.broadcast_in_dim %arg5, dims = [3] : (tensor<16xf32>) -> tensor<4x16x16x16xf32>
    %46 = stablehlo.add %44, %45 : tensor<4x16x16x16xf32>
    %47 = stablehlo.multiply %46, %46 : tensor<4x16x16x16xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %48 = stablehlo.reduce(%47 init: %cst_3) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %49 = stablehlo.broadcast_in_dim %48, dims = [0, 3] : (tensor<4x16xf32>) -> tensor<4x1x1x16xf32>
    %50 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %51 = stablehlo.divide %49, %50 : tensor<4x1x1x16xf32>
    %52 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %53 = stablehlo.add %51, %52 : tensor<4x1x1x16xf32>
    %54 = stablehlo.rsqrt %53 : tensor<4x1x1x16xf32>
    %55 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2, 3] : (tensor<4x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %56 = stablehlo.multiply %46, %55 : tensor<4x16x16x16xf32>
    %57 = stablehlo.broadcast_in_dim %arg14, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %58 = stablehlo.broadcast_in_dim %57, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %59 = stablehlo.multiply %58, %56 : tensor<4x16x16x16xf32>
    %60 = stablehlo.broadcast_in_dim %arg13, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %61 = stablehlo.broadcast_in_dim %60, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %62 = stablehlo.add %59, %61 : tensor<4x16x16x16xf32>
    %63 = stablehlo.broadcast_in_dim %arg15, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %64 = stablehlo.broadcast_in_dim %63, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %65 = stablehlo.maximum %62, %64 : tensor<4x16x16x16xf32>
    %66 = stablehlo.add %65, %21 : tensor<4x16x16x16xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %67 = stablehlo.reduce(%66 init: %cst_4) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %68 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x16xf32>
    %69 = stablehlo.divide %67, %68 : tensor<4x16xf32>
    %70 = stablehlo.dot_general %69, %arg17, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16xf32>, tensor<16x10xf32>) -> tensor<4x10xf32>
    %71 = stablehlo.broadcast_in_dim %arg16, dims = [1] : (tensor<10xf32>) -> tensor<4x10xf32>
    %72 = stablehlo.add %70, %71 : tensor<4x10xf32>
    %73 = call @f1(%72) : (tensor<4x10xf32>) -> tensor<4x10xf32>
    %74 = stablehlo.multiply %arg0, %73 : tensor<4x10xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %75 = stablehlo.reduce(%74 init: %cst_5) applies stablehlo.add across dimensions = [0, 1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<f32>
    %76 = stablehlo.multiply %arg1, %arg1 : tensor<16xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %77 = stablehlo.reduce(%76 init: %cst_6) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %78 = stablehlo.add %cst_7, %77 : tensor<f32>
    %79 = stablehlo.multiply %arg2, %arg2 : tensor<3x3x3x16xf32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %80 = stablehlo.reduce(%79 init: %cst_8) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<3x3x3x16xf32>, tensor<f32>) -> tensor<f32>
    %81 = stablehlo.add %78, %80 : tensor<f32>
    %82 = stablehlo.multiply %arg3, %arg3 : tensor<16xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %83 = stablehlo.reduce(%82 init: %cst_9) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %84 = stablehlo.add %81, %83 : tensor<f32>
    %85 = stablehlo.multiply %arg4, %arg4 : tensor<3x3x16x16xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %86 = stablehlo.reduce(%85 init: %cst_10) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<3x3x16x16xf32>, tensor<f32>) -> tensor<f32>
    %87 = stablehlo.add %84, %86 : tensor<f32>
    %88 = stablehlo.multiply %arg5, %arg5 : tensor<16xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %89 = stablehlo.reduce(%88 init: %cst_11) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %90 = stablehlo.add %87, %89 : tensor<f32>
    %91 = stablehlo.multiply %arg6, %arg6 : tensor<3x3x16x16xf32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %92 = stablehlo.reduce(%91 init: %cst_12) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<3x3x16x16xf32>, tensor<f32>) -> tensor<f32>
    %93 = stablehlo.add %90, %92 : tensor<f32>
    %94 = stablehlo.multiply %arg7, %arg7 : tensor<16xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %95 = stablehlo.reduce(%94 init: %cst_13) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %96 = stablehlo.add %93, %95 : tensor<f32>
    %97 = stablehlo.multiply %arg8, %arg8 : tensor<16xf32>
    %cst_14 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %98 = stablehlo.reduce(%97 init: %cst_14) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %99 = stablehlo.add %96, %98 : tensor<f32>
    %100 = stablehlo.multiply %arg9, %arg9 : tensor<16xf32>
    %cst_15 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %101 = stablehlo.reduce(%100 init: %cst_15) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %102 = stablehlo.add %99, %101 : tensor<f32>
    %103 = stablehlo.multiply %arg10, %arg10 : tensor<16xf32>
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %104 = stablehlo.reduce(%103 init: %cst_16) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %105 = stablehlo.add %102, %104 : tensor<f32>
    %106 = stablehlo.multiply %arg11, %arg11 : tensor<16xf32>
    %cst_17 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %107 = stablehlo.reduce(%106 init: %cst_17) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %108 = stablehlo.add %105, %107 : tensor<f32>
    %109 = stablehlo.multiply %arg12, %arg12 : tensor<16xf32>
    %cst_18 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %110 = stablehlo.reduce(%109 init: %cst_18) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %111 = stablehlo.add %108, %110 : tensor<f32>
    %112 = stablehlo.multiply %arg13, %arg13 : tensor<16xf32>
    %cst_19 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %113 = stablehlo.reduce(%112 init: %cst_19) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %114 = stablehlo.add %111, %113 : tensor<f32>
    %115 = stablehlo.multiply %arg14, %arg14 : tensor<16xf32>
    %cst_20 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %116 = stablehlo.reduce(%115 init: %cst_20) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %117 = stablehlo.add %114, %116 : tensor<f32>
    %118 = stablehlo.multiply %arg15, %arg15 : tensor<16xf32>
    %cst_21 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %119 = stablehlo.reduce(%118 init: %cst_21) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %120 = stablehlo.add %117, %119 : tensor<f32>
    %121 = stablehlo.multiply %arg16, %arg16 : tensor<10xf32>
    %cst_22 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %122 = stablehlo.reduce(%121 init: %cst_22) applies stablehlo.add across dimensions = [0] : (tensor<10xf32>, tensor<f32>) -> tensor<f32>
    %123 = stablehlo.add %120, %122 : tensor<f32>
    %124 = stablehlo.multiply %arg17, %arg17 : tensor<16x10xf32>
    %cst_23 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %125 = stablehlo.reduce(%124 init: %cst_23) applies stablehlo.add across dimensions = [0, 1] : (tensor<16x10xf32>, tensor<f32>) -> tensor<f32>
    %126 = stablehlo.add %123, %125 : tensor<f32>
    %cst_24 = stablehlo.constant dense<4.000000e-01> : tensor<f32>
    %127 = stablehlo.divide %126, %cst_24 : tensor<f32>
    %128 = stablehlo.subtract %75, %127 : tensor<f32>
    return %128 : tensor<f32>
  }
  func.func private @f1(%arg0: tensor<4x10xf32>) -> tensor<4x10xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<4xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<4xf32>) -> tensor<4x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<4x1xf32>) -> tensor<4x10xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<4x10xf32>
    %6 = stablehlo.exponential %5 : tensor<4x10xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<4xf32>) -> tensor<4x1xf32>
    %9 = stablehlo.log %8 : tensor<4x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<4x1xf32>) -> tensor<4x10xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<4x10xf32>
    return %11 : tensor<4x10xf32>
  }
}
"""
INPUTS = [  # Each has a type, a shape and, if it is a scalar that the program depends on, a value.
    ("float32", [4, 10], None),
    ("float32", [16], None),
    ("float32", [3, 3, 3, 16], None),
    ("float32", [16], None),
    ("float32", [3, 3, 16, 16], None),
    ("float32", [16], None),
    ("float32", [3, 3, 16, 16], None),
    ("float32", [16], None),
    ("float32", [16], None),
    ("float32", [16], None),
    ("float32", [16], None),
    ("float32", [16], None),
    ("float32", [16], None),
    ("float32", [16], None),
    ("float32", [16], None),
    ("float32", [16], None),
    ("float32", [10], None),
    ("float32", [16, 10], None),
    ("float32", [4, 16, 16, 3], None),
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
