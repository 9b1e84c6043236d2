# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "jax==0.5.1",
#     "jaxlib==0.5.1",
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

    uv run --with jax==0.5.0 --with jaxlib==0.5.0 --with ml-dtypes==0.5.0 --with numpy==2.1.2 --with opt-einsum==3.4.0 --with scipy==1.14.1 reproducer.py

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
  func.func public @main(%arg0: tensor<4x10xf32>, %arg1: tensor<16xf32>, %arg2: tensor<3x3x3x16xf32>, %arg3: tensor<16xf32>, %arg4: tensor<3x3x16x16xf32>, %arg5: tensor<16xf32>, %arg6: tensor<3x3x16x16xf32>, %arg7: tensor<16xf32>, %arg8: tensor<16xf32>, %arg9: tensor<16xf32>, %arg10: tensor<16xf32>, %arg11: tensor<16xf32>, %arg12: tensor<16xf32>, %arg13: tensor<16xf32>, %arg14: tensor<16xf32>, %arg15: tensor<16xf32>, %arg16: tensor<10xf32>, %arg17: tensor<16x10xf32>, %arg18: tensor<4x16x16x3xf32>) -> (tensor<f32> {jax.result_info = "[0]"}, tensor<16xf32> {jax.result_info = "[1]"}, tensor<3x3x3x16xf32> {jax.result_info = "[2]"}, tensor<16xf32> {jax.result_info = "[3]"}, tensor<3x3x16x16xf32> {jax.result_info = "[4]"}, tensor<16xf32> {jax.result_info = "[5]"}, tensor<3x3x16x16xf32> {jax.result_info = "[6]"}, tensor<16xf32> {jax.result_info = "[7]"}, tensor<16xf32> {jax.result_info = "[8]"}, tensor<16xf32> {jax.result_info = "[9]"}, tensor<16xf32> {jax.result_info = "[10]"}, tensor<16xf32> {jax.result_info = "[11]"}, tensor<16xf32> {jax.result_info = "[12]"}, tensor<16xf32> {jax.result_info = "[13]"}, tensor<16xf32> {jax.result_info = "[14]"}, tensor<16xf32> {jax.result_info = "[15]"}, tensor<10xf32> {jax.result_info = "[16]"}, tensor<16x10xf32> {jax.result_info = "[17]"}) {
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
    %11 = stablehlo.divide %10, %9 : tensor<4x1x1x16xf32>
    %cst_2 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %13 = stablehlo.multiply %12, %11 : tensor<4x1x1x16xf32>
    %14 = stablehlo.broadcast_in_dim %10, dims = [0, 1, 2, 3] : (tensor<4x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %15 = stablehlo.multiply %2, %14 : tensor<4x16x16x16xf32>
    %16 = stablehlo.broadcast_in_dim %arg8, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %18 = stablehlo.multiply %17, %15 : tensor<4x16x16x16xf32>
    %19 = stablehlo.broadcast_in_dim %arg7, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %21 = stablehlo.add %18, %20 : tensor<4x16x16x16xf32>
    %22 = stablehlo.broadcast_in_dim %arg9, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %23 = stablehlo.broadcast_in_dim %22, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %24 = stablehlo.maximum %21, %23 : tensor<4x16x16x16xf32>
    %25 = stablehlo.compare  EQ, %21, %24,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %26 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %27 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %28 = stablehlo.select %25, %26, %27 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %29 = stablehlo.broadcast_in_dim %22, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %30 = stablehlo.compare  EQ, %29, %24,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %cst_5 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %31 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %32 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %33 = stablehlo.select %30, %31, %32 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %34 = stablehlo.divide %28, %33 : tensor<4x16x16x16xf32>
    %35 = stablehlo.broadcast_in_dim %22, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %36 = stablehlo.compare  EQ, %35, %24,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %37 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %38 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %39 = stablehlo.select %36, %37, %38 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %40 = stablehlo.compare  EQ, %21, %24,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %41 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %42 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %43 = stablehlo.select %40, %41, %42 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %44 = stablehlo.divide %39, %43 : tensor<4x16x16x16xf32>
    %45 = stablehlo.convolution(%24, %arg4) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x16xf32>, tensor<3x3x16x16xf32>) -> tensor<4x16x16x16xf32>
    %46 = stablehlo.broadcast_in_dim %arg3, dims = [3] : (tensor<16xf32>) -> tensor<4x16x16x16xf32>
    %47 = stablehlo.add %45, %46 : tensor<4x16x16x16xf32>
    %48 = stablehlo.multiply %47, %47 : tensor<4x16x16x16xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %49 = stablehlo.reduce(%48 init: %cst_6) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %50 = stablehlo.broadcast_in_dim %49, dims = [0, 3] : (tensor<4x16xf32>) -> tensor<4x1x1x16xf32>
    %51 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %52 = stablehlo.divide %50, %51 : tensor<4x1x1x16xf32>
    %53 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %54 = stablehlo.add %52, %53 : tensor<4x1x1x16xf32>
    %55 = stablehlo.rsqrt %54 : tensor<4x1x1x16xf32>
    %56 = stablehlo.divide %55, %54 : tensor<4x1x1x16xf32>
    %57 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %58 = stablehlo.multiply %57, %56 : tensor<4x1x1x16xf32>
    %59 = stablehlo.broadcast_in_dim %55, dims = [0, 1, 2, 3] : (tensor<4x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %60 = stablehlo.multiply %47, %59 : tensor<4x16x16x16xf32>
    %61 = stablehlo.broadcast_in_dim %arg11, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %62 = stablehlo.broadcast_in_dim %61, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %63 = stablehlo.multiply %62, %60 : tensor<4x16x16x16xf32>
    %64 = stablehlo.broadcast_in_dim %arg10, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %65 = stablehlo.broadcast_in_dim %64, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %66 = stablehlo.add %63, %65 : tensor<4x16x16x16xf32>
    %67 = stablehlo.broadcast_in_dim %arg12, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %68 = stablehlo.broadcast_in_dim %67, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %69 = stablehlo.maximum %66, %68 : tensor<4x16x16x16xf32>
    %70 = stablehlo.compare  EQ, %66, %69,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %71 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %72 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %73 = stablehlo.select %70, %71, %72 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %74 = stablehlo.broadcast_in_dim %67, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %75 = stablehlo.compare  EQ, %74, %69,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %76 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %77 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %78 = stablehlo.select %75, %76, %77 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %79 = stablehlo.divide %73, %78 : tensor<4x16x16x16xf32>
    %80 = stablehlo.broadcast_in_dim %67, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %81 = stablehlo.compare  EQ, %80, %69,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %82 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %83 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %84 = stablehlo.select %81, %82, %83 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %85 = stablehlo.compare  EQ, %66, %69,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %86 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %87 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %88 = stablehlo.select %85, %86, %87 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %89 = stablehlo.divide %84, %88 : tensor<4x16x16x16xf32>
    %90 = stablehlo.convolution(%69, %arg6) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x16xf32>, tensor<3x3x16x16xf32>) -> tensor<4x16x16x16xf32>
    %91 = stablehlo.broadcast_in_dim %arg5, dims = [3] : (tensor<16xf32>) -> tensor<4x16x16x16xf32>
    %92 = stablehlo.add %90, %91 : tensor<4x16x16x16xf32>
    %93 = stablehlo.multiply %92, %92 : tensor<4x16x16x16xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %94 = stablehlo.reduce(%93 init: %cst_7) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %95 = stablehlo.broadcast_in_dim %94, dims = [0, 3] : (tensor<4x16xf32>) -> tensor<4x1x1x16xf32>
    %96 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %97 = stablehlo.divide %95, %96 : tensor<4x1x1x16xf32>
    %98 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %99 = stablehlo.add %97, %98 : tensor<4x1x1x16xf32>
    %100 = stablehlo.rsqrt %99 : tensor<4x1x1x16xf32>
    %101 = stablehlo.divide %100, %99 : tensor<4x1x1x16xf32>
    %102 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %103 = stablehlo.multiply %102, %101 : tensor<4x1x1x16xf32>
    %104 = stablehlo.broadcast_in_dim %100, dims = [0, 1, 2, 3] : (tensor<4x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %105 = stablehlo.multiply %92, %104 : tensor<4x16x16x16xf32>
    %106 = stablehlo.broadcast_in_dim %arg14, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %107 = stablehlo.broadcast_in_dim %106, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %108 = stablehlo.multiply %107, %105 : tensor<4x16x16x16xf32>
    %109 = stablehlo.broadcast_in_dim %arg13, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %110 = stablehlo.broadcast_in_dim %109, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %111 = stablehlo.add %108, %110 : tensor<4x16x16x16xf32>
    %112 = stablehlo.broadcast_in_dim %arg15, dims = [3] : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %113 = stablehlo.broadcast_in_dim %112, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %114 = stablehlo.maximum %111, %113 : tensor<4x16x16x16xf32>
    %115 = stablehlo.compare  EQ, %111, %114,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %116 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %117 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %118 = stablehlo.select %115, %116, %117 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %119 = stablehlo.broadcast_in_dim %112, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %120 = stablehlo.compare  EQ, %119, %114,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %121 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %122 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %123 = stablehlo.select %120, %121, %122 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %124 = stablehlo.divide %118, %123 : tensor<4x16x16x16xf32>
    %125 = stablehlo.broadcast_in_dim %112, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %126 = stablehlo.compare  EQ, %125, %114,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %127 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %128 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %129 = stablehlo.select %126, %127, %128 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %130 = stablehlo.compare  EQ, %111, %114,  FLOAT : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<4x16x16x16xi1>
    %131 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %132 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x16x16x16xf32>
    %133 = stablehlo.select %130, %131, %132 : tensor<4x16x16x16xi1>, tensor<4x16x16x16xf32>
    %134 = stablehlo.divide %129, %133 : tensor<4x16x16x16xf32>
    %135 = stablehlo.add %114, %24 : tensor<4x16x16x16xf32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %136 = stablehlo.reduce(%135 init: %cst_8) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %137 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x16xf32>
    %138 = stablehlo.divide %136, %137 : tensor<4x16xf32>
    %139 = stablehlo.dot_general %138, %arg17, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16xf32>, tensor<16x10xf32>) -> tensor<4x10xf32>
    %140 = stablehlo.broadcast_in_dim %arg16, dims = [1] : (tensor<10xf32>) -> tensor<4x10xf32>
    %141 = stablehlo.add %139, %140 : tensor<4x10xf32>
    %142:3 = call @f1(%141) : (tensor<4x10xf32>) -> (tensor<4x10xf32>, tensor<4x10xf32>, tensor<4x1xf32>)
    %143 = stablehlo.multiply %arg0, %142#0 : tensor<4x10xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %144 = stablehlo.reduce(%143 init: %cst_9) applies stablehlo.add across dimensions = [0, 1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<f32>
    %145 = stablehlo.multiply %arg1, %arg1 : tensor<16xf32>
    %146 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %147 = stablehlo.multiply %146, %arg1 : tensor<16xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %148 = stablehlo.reduce(%145 init: %cst_10) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %149 = stablehlo.add %cst_4, %148 : tensor<f32>
    %150 = stablehlo.multiply %arg2, %arg2 : tensor<3x3x3x16xf32>
    %151 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<3x3x3x16xf32>
    %152 = stablehlo.multiply %151, %arg2 : tensor<3x3x3x16xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %153 = stablehlo.reduce(%150 init: %cst_11) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<3x3x3x16xf32>, tensor<f32>) -> tensor<f32>
    %154 = stablehlo.add %149, %153 : tensor<f32>
    %155 = stablehlo.multiply %arg3, %arg3 : tensor<16xf32>
    %156 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %157 = stablehlo.multiply %156, %arg3 : tensor<16xf32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %158 = stablehlo.reduce(%155 init: %cst_12) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %159 = stablehlo.add %154, %158 : tensor<f32>
    %160 = stablehlo.multiply %arg4, %arg4 : tensor<3x3x16x16xf32>
    %161 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<3x3x16x16xf32>
    %162 = stablehlo.multiply %161, %arg4 : tensor<3x3x16x16xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %163 = stablehlo.reduce(%160 init: %cst_13) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<3x3x16x16xf32>, tensor<f32>) -> tensor<f32>
    %164 = stablehlo.add %159, %163 : tensor<f32>
    %165 = stablehlo.multiply %arg5, %arg5 : tensor<16xf32>
    %166 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %167 = stablehlo.multiply %166, %arg5 : tensor<16xf32>
    %cst_14 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %168 = stablehlo.reduce(%165 init: %cst_14) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %169 = stablehlo.add %164, %168 : tensor<f32>
    %170 = stablehlo.multiply %arg6, %arg6 : tensor<3x3x16x16xf32>
    %171 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<3x3x16x16xf32>
    %172 = stablehlo.multiply %171, %arg6 : tensor<3x3x16x16xf32>
    %cst_15 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %173 = stablehlo.reduce(%170 init: %cst_15) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<3x3x16x16xf32>, tensor<f32>) -> tensor<f32>
    %174 = stablehlo.add %169, %173 : tensor<f32>
    %175 = stablehlo.multiply %arg7, %arg7 : tensor<16xf32>
    %176 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %177 = stablehlo.multiply %176, %arg7 : tensor<16xf32>
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %178 = stablehlo.reduce(%175 init: %cst_16) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %179 = stablehlo.add %174, %178 : tensor<f32>
    %180 = stablehlo.multiply %arg8, %arg8 : tensor<16xf32>
    %181 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %182 = stablehlo.multiply %181, %arg8 : tensor<16xf32>
    %cst_17 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %183 = stablehlo.reduce(%180 init: %cst_17) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %184 = stablehlo.add %179, %183 : tensor<f32>
    %185 = stablehlo.multiply %arg9, %arg9 : tensor<16xf32>
    %186 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %187 = stablehlo.multiply %186, %arg9 : tensor<16xf32>
    %cst_18 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %188 = stablehlo.reduce(%185 init: %cst_18) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %189 = stablehlo.add %184, %188 : tensor<f32>
    %190 = stablehlo.multiply %arg10, %arg10 : tensor<16xf32>
    %191 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %192 = stablehlo.multiply %191, %arg10 : tensor<16xf32>
    %cst_19 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %193 = stablehlo.reduce(%190 init: %cst_19) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %194 = stablehlo.add %189, %193 : tensor<f32>
    %195 = stablehlo.multiply %arg11, %arg11 : tensor<16xf32>
    %196 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %197 = stablehlo.multiply %196, %arg11 : tensor<16xf32>
    %cst_20 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %198 = stablehlo.reduce(%195 init: %cst_20) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %199 = stablehlo.add %194, %198 : tensor<f32>
    %200 = stablehlo.multiply %arg12, %arg12 : tensor<16xf32>
    %201 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %202 = stablehlo.multiply %201, %arg12 : tensor<16xf32>
    %cst_21 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %203 = stablehlo.reduce(%200 init: %cst_21) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %204 = stablehlo.add %199, %203 : tensor<f32>
    %205 = stablehlo.multiply %arg13, %arg13 : tensor<16xf32>
    %206 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %207 = stablehlo.multiply %206, %arg13 : tensor<16xf32>
    %cst_22 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %208 = stablehlo.reduce(%205 init: %cst_22) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %209 = stablehlo.add %204, %208 : tensor<f32>
    %210 = stablehlo.multiply %arg14, %arg14 : tensor<16xf32>
    %211 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %212 = stablehlo.multiply %211, %arg14 : tensor<16xf32>
    %cst_23 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %213 = stablehlo.reduce(%210 init: %cst_23) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %214 = stablehlo.add %209, %213 : tensor<f32>
    %215 = stablehlo.multiply %arg15, %arg15 : tensor<16xf32>
    %216 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %217 = stablehlo.multiply %216, %arg15 : tensor<16xf32>
    %cst_24 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %218 = stablehlo.reduce(%215 init: %cst_24) applies stablehlo.add across dimensions = [0] : (tensor<16xf32>, tensor<f32>) -> tensor<f32>
    %219 = stablehlo.add %214, %218 : tensor<f32>
    %220 = stablehlo.multiply %arg16, %arg16 : tensor<10xf32>
    %221 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %222 = stablehlo.multiply %221, %arg16 : tensor<10xf32>
    %cst_25 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %223 = stablehlo.reduce(%220 init: %cst_25) applies stablehlo.add across dimensions = [0] : (tensor<10xf32>, tensor<f32>) -> tensor<f32>
    %224 = stablehlo.add %219, %223 : tensor<f32>
    %225 = stablehlo.multiply %arg17, %arg17 : tensor<16x10xf32>
    %226 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16x10xf32>
    %227 = stablehlo.multiply %226, %arg17 : tensor<16x10xf32>
    %cst_26 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %228 = stablehlo.reduce(%225 init: %cst_26) applies stablehlo.add across dimensions = [0, 1] : (tensor<16x10xf32>, tensor<f32>) -> tensor<f32>
    %229 = stablehlo.add %224, %228 : tensor<f32>
    %cst_27 = stablehlo.constant dense<4.000000e-01> : tensor<f32>
    %230 = stablehlo.divide %229, %cst_27 : tensor<f32>
    %231 = stablehlo.subtract %144, %230 : tensor<f32>
    %cst_28 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %232 = stablehlo.reduce(%231 init: %cst_28) applies stablehlo.add across dimensions = [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %233 = stablehlo.divide %232, %cst_3 : tensor<f32>
    %234 = stablehlo.divide %cst_3, %cst_3 : tensor<f32>
    %235 = stablehlo.negate %234 : tensor<f32>
    %236 = stablehlo.divide %235, %cst_27 : tensor<f32>
    %237 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16x10xf32>
    %238 = stablehlo.multiply %237, %227 : tensor<16x10xf32>
    %239 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %240 = stablehlo.multiply %239, %222 : tensor<10xf32>
    %241 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %242 = stablehlo.multiply %241, %217 : tensor<16xf32>
    %243 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %244 = stablehlo.multiply %243, %212 : tensor<16xf32>
    %245 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %246 = stablehlo.multiply %245, %207 : tensor<16xf32>
    %247 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %248 = stablehlo.multiply %247, %202 : tensor<16xf32>
    %249 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %250 = stablehlo.multiply %249, %197 : tensor<16xf32>
    %251 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %252 = stablehlo.multiply %251, %192 : tensor<16xf32>
    %253 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %254 = stablehlo.multiply %253, %187 : tensor<16xf32>
    %255 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %256 = stablehlo.multiply %255, %182 : tensor<16xf32>
    %257 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %258 = stablehlo.multiply %257, %177 : tensor<16xf32>
    %259 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<3x3x16x16xf32>
    %260 = stablehlo.multiply %259, %172 : tensor<3x3x16x16xf32>
    %261 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %262 = stablehlo.multiply %261, %167 : tensor<16xf32>
    %263 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<3x3x16x16xf32>
    %264 = stablehlo.multiply %263, %162 : tensor<3x3x16x16xf32>
    %265 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %266 = stablehlo.multiply %265, %157 : tensor<16xf32>
    %267 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<3x3x3x16xf32>
    %268 = stablehlo.multiply %267, %152 : tensor<3x3x3x16xf32>
    %269 = stablehlo.broadcast_in_dim %236, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %270 = stablehlo.multiply %269, %147 : tensor<16xf32>
    %271 = stablehlo.broadcast_in_dim %234, dims = [] : (tensor<f32>) -> tensor<4x10xf32>
    %272 = stablehlo.multiply %arg0, %271 : tensor<4x10xf32>
    %273 = call @f2(%142#1, %142#2, %272) : (tensor<4x10xf32>, tensor<4x1xf32>, tensor<4x10xf32>) -> tensor<4x10xf32>
    %cst_29 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %274 = stablehlo.reduce(%273 init: %cst_29) applies stablehlo.add across dimensions = [0] : (tensor<4x10xf32>, tensor<f32>) -> tensor<10xf32>
    %275 = stablehlo.add %240, %274 : tensor<10xf32>
    %276 = stablehlo.dot_general %273, %138, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x10xf32>, tensor<4x16xf32>) -> tensor<10x16xf32>
    %277 = stablehlo.transpose %276, dims = [1, 0] : (tensor<10x16xf32>) -> tensor<16x10xf32>
    %278 = stablehlo.dot_general %273, %arg17, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x10xf32>, tensor<16x10xf32>) -> tensor<4x16xf32>
    %279 = stablehlo.add %238, %277 : tensor<16x10xf32>
    %280 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x16xf32>
    %281 = stablehlo.divide %278, %280 : tensor<4x16xf32>
    %282 = stablehlo.broadcast_in_dim %281, dims = [0, 3] : (tensor<4x16xf32>) -> tensor<4x16x16x16xf32>
    %283 = stablehlo.multiply %282, %134 : tensor<4x16x16x16xf32>
    %cst_30 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %284 = stablehlo.reduce(%283 init: %cst_30) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %285 = stablehlo.reshape %284 : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %cst_31 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %286 = stablehlo.reduce(%285 init: %cst_31) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x1x1x16xf32>, tensor<f32>) -> tensor<16xf32>
    %287 = stablehlo.multiply %282, %124 : tensor<4x16x16x16xf32>
    %288 = stablehlo.add %242, %286 : tensor<16xf32>
    %cst_32 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %289 = stablehlo.reduce(%287 init: %cst_32) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %290 = stablehlo.reshape %289 : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %cst_33 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %291 = stablehlo.reduce(%290 init: %cst_33) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x1x1x16xf32>, tensor<f32>) -> tensor<16xf32>
    %292 = stablehlo.add %246, %291 : tensor<16xf32>
    %293 = stablehlo.broadcast_in_dim %106, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %294 = stablehlo.multiply %293, %287 : tensor<4x16x16x16xf32>
    %295 = stablehlo.multiply %287, %105 : tensor<4x16x16x16xf32>
    %cst_34 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %296 = stablehlo.reduce(%295 init: %cst_34) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %297 = stablehlo.reshape %296 : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %cst_35 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %298 = stablehlo.reduce(%297 init: %cst_35) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x1x1x16xf32>, tensor<f32>) -> tensor<16xf32>
    %299 = stablehlo.add %244, %298 : tensor<16xf32>
    %300 = stablehlo.multiply %92, %294 : tensor<4x16x16x16xf32>
    %cst_36 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %301 = stablehlo.reduce(%300 init: %cst_36) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %302 = stablehlo.reshape %301 : (tensor<4x16xf32>) -> tensor<4x1x1x16xf32>
    %303 = stablehlo.broadcast_in_dim %100, dims = [0, 1, 2, 3] : (tensor<4x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %304 = stablehlo.multiply %294, %303 : tensor<4x16x16x16xf32>
    %305 = stablehlo.multiply %302, %103 : tensor<4x1x1x16xf32>
    %306 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %307 = stablehlo.divide %305, %306 : tensor<4x1x1x16xf32>
    %cst_37 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %308 = stablehlo.reduce(%307 init: %cst_37) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x1x1x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %309 = stablehlo.broadcast_in_dim %308, dims = [0, 3] : (tensor<4x16xf32>) -> tensor<4x16x16x16xf32>
    %310 = stablehlo.multiply %92, %309 : tensor<4x16x16x16xf32>
    %311 = stablehlo.multiply %309, %92 : tensor<4x16x16x16xf32>
    %312 = stablehlo.add %304, %311 : tensor<4x16x16x16xf32>
    %313 = stablehlo.add %312, %310 : tensor<4x16x16x16xf32>
    %cst_38 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %314 = stablehlo.reduce(%313 init: %cst_38) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %315 = stablehlo.add %262, %314 : tensor<16xf32>
    %316 = stablehlo.convolution(%69, %313) dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[0, 1, b, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<3x3x16x16xf32>
    %317 = stablehlo.add %260, %316 : tensor<3x3x16x16xf32>
    %318 = stablehlo.reverse %arg6, dims = [0, 1] : tensor<3x3x16x16xf32>
    %319 = stablehlo.convolution(%313, %318) dim_numbers = [b, 0, 1, f]x[0, 1, o, i]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x16xf32>, tensor<3x3x16x16xf32>) -> tensor<4x16x16x16xf32>
    %320 = stablehlo.multiply %319, %89 : tensor<4x16x16x16xf32>
    %cst_39 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %321 = stablehlo.reduce(%320 init: %cst_39) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %322 = stablehlo.reshape %321 : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %cst_40 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %323 = stablehlo.reduce(%322 init: %cst_40) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x1x1x16xf32>, tensor<f32>) -> tensor<16xf32>
    %324 = stablehlo.multiply %319, %79 : tensor<4x16x16x16xf32>
    %325 = stablehlo.add %248, %323 : tensor<16xf32>
    %cst_41 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %326 = stablehlo.reduce(%324 init: %cst_41) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %327 = stablehlo.reshape %326 : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %cst_42 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %328 = stablehlo.reduce(%327 init: %cst_42) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x1x1x16xf32>, tensor<f32>) -> tensor<16xf32>
    %329 = stablehlo.add %252, %328 : tensor<16xf32>
    %330 = stablehlo.broadcast_in_dim %61, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %331 = stablehlo.multiply %330, %324 : tensor<4x16x16x16xf32>
    %332 = stablehlo.multiply %324, %60 : tensor<4x16x16x16xf32>
    %cst_43 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %333 = stablehlo.reduce(%332 init: %cst_43) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %334 = stablehlo.reshape %333 : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %cst_44 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %335 = stablehlo.reduce(%334 init: %cst_44) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x1x1x16xf32>, tensor<f32>) -> tensor<16xf32>
    %336 = stablehlo.add %250, %335 : tensor<16xf32>
    %337 = stablehlo.multiply %47, %331 : tensor<4x16x16x16xf32>
    %cst_45 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %338 = stablehlo.reduce(%337 init: %cst_45) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %339 = stablehlo.reshape %338 : (tensor<4x16xf32>) -> tensor<4x1x1x16xf32>
    %340 = stablehlo.broadcast_in_dim %55, dims = [0, 1, 2, 3] : (tensor<4x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %341 = stablehlo.multiply %331, %340 : tensor<4x16x16x16xf32>
    %342 = stablehlo.multiply %339, %58 : tensor<4x1x1x16xf32>
    %343 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %344 = stablehlo.divide %342, %343 : tensor<4x1x1x16xf32>
    %cst_46 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %345 = stablehlo.reduce(%344 init: %cst_46) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x1x1x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %346 = stablehlo.broadcast_in_dim %345, dims = [0, 3] : (tensor<4x16xf32>) -> tensor<4x16x16x16xf32>
    %347 = stablehlo.multiply %47, %346 : tensor<4x16x16x16xf32>
    %348 = stablehlo.multiply %346, %47 : tensor<4x16x16x16xf32>
    %349 = stablehlo.add %341, %348 : tensor<4x16x16x16xf32>
    %350 = stablehlo.add %349, %347 : tensor<4x16x16x16xf32>
    %cst_47 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %351 = stablehlo.reduce(%350 init: %cst_47) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %352 = stablehlo.add %266, %351 : tensor<16xf32>
    %353 = stablehlo.convolution(%24, %350) dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[0, 1, b, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x16xf32>, tensor<4x16x16x16xf32>) -> tensor<3x3x16x16xf32>
    %354 = stablehlo.add %264, %353 : tensor<3x3x16x16xf32>
    %355 = stablehlo.reverse %arg4, dims = [0, 1] : tensor<3x3x16x16xf32>
    %356 = stablehlo.convolution(%350, %355) dim_numbers = [b, 0, 1, f]x[0, 1, o, i]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x16xf32>, tensor<3x3x16x16xf32>) -> tensor<4x16x16x16xf32>
    %357 = stablehlo.add %282, %356 : tensor<4x16x16x16xf32>
    %358 = stablehlo.multiply %357, %44 : tensor<4x16x16x16xf32>
    %cst_48 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %359 = stablehlo.reduce(%358 init: %cst_48) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %360 = stablehlo.reshape %359 : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %cst_49 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %361 = stablehlo.reduce(%360 init: %cst_49) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x1x1x16xf32>, tensor<f32>) -> tensor<16xf32>
    %362 = stablehlo.multiply %357, %34 : tensor<4x16x16x16xf32>
    %363 = stablehlo.add %254, %361 : tensor<16xf32>
    %cst_50 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %364 = stablehlo.reduce(%362 init: %cst_50) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %365 = stablehlo.reshape %364 : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %cst_51 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %366 = stablehlo.reduce(%365 init: %cst_51) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x1x1x16xf32>, tensor<f32>) -> tensor<16xf32>
    %367 = stablehlo.add %258, %366 : tensor<16xf32>
    %368 = stablehlo.broadcast_in_dim %16, dims = [0, 1, 2, 3] : (tensor<1x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %369 = stablehlo.multiply %368, %362 : tensor<4x16x16x16xf32>
    %370 = stablehlo.multiply %362, %15 : tensor<4x16x16x16xf32>
    %cst_52 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %371 = stablehlo.reduce(%370 init: %cst_52) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %372 = stablehlo.reshape %371 : (tensor<16xf32>) -> tensor<1x1x1x16xf32>
    %cst_53 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %373 = stablehlo.reduce(%372 init: %cst_53) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x1x1x16xf32>, tensor<f32>) -> tensor<16xf32>
    %374 = stablehlo.add %256, %373 : tensor<16xf32>
    %375 = stablehlo.multiply %2, %369 : tensor<4x16x16x16xf32>
    %cst_54 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %376 = stablehlo.reduce(%375 init: %cst_54) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %377 = stablehlo.reshape %376 : (tensor<4x16xf32>) -> tensor<4x1x1x16xf32>
    %378 = stablehlo.broadcast_in_dim %10, dims = [0, 1, 2, 3] : (tensor<4x1x1x16xf32>) -> tensor<4x16x16x16xf32>
    %379 = stablehlo.multiply %369, %378 : tensor<4x16x16x16xf32>
    %380 = stablehlo.multiply %377, %13 : tensor<4x1x1x16xf32>
    %381 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x16xf32>
    %382 = stablehlo.divide %380, %381 : tensor<4x1x1x16xf32>
    %cst_55 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %383 = stablehlo.reduce(%382 init: %cst_55) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x1x1x16xf32>, tensor<f32>) -> tensor<4x16xf32>
    %384 = stablehlo.broadcast_in_dim %383, dims = [0, 3] : (tensor<4x16xf32>) -> tensor<4x16x16x16xf32>
    %385 = stablehlo.multiply %2, %384 : tensor<4x16x16x16xf32>
    %386 = stablehlo.multiply %384, %2 : tensor<4x16x16x16xf32>
    %387 = stablehlo.add %379, %386 : tensor<4x16x16x16xf32>
    %388 = stablehlo.add %387, %385 : tensor<4x16x16x16xf32>
    %cst_56 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %389 = stablehlo.reduce(%388 init: %cst_56) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<4x16x16x16xf32>, tensor<f32>) -> tensor<16xf32>
    %390 = stablehlo.add %270, %389 : tensor<16xf32>
    %391 = stablehlo.convolution(%arg18, %388) dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[0, 1, b, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x16x3xf32>, tensor<4x16x16x16xf32>) -> tensor<3x3x3x16xf32>
    %392 = stablehlo.add %268, %391 : tensor<3x3x3x16xf32>
    return %233, %390, %392, %352, %354, %315, %317, %367, %374, %363, %329, %336, %325, %292, %299, %288, %275, %279 : tensor<f32>, tensor<16xf32>, tensor<3x3x3x16xf32>, tensor<16xf32>, tensor<3x3x16x16xf32>, tensor<16xf32>, tensor<3x3x16x16xf32>, tensor<16xf32>, tensor<16xf32>, tensor<16xf32>, tensor<16xf32>, tensor<16xf32>, tensor<16xf32>, tensor<16xf32>, tensor<16xf32>, tensor<16xf32>, tensor<10xf32>, tensor<16x10xf32>
  }
  func.func private @f1(%arg0: tensor<4x10xf32>) -> (tensor<4x10xf32>, tensor<4x10xf32>, tensor<4x1xf32>) {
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
    return %11, %6, %8 : tensor<4x10xf32>, tensor<4x10xf32>, tensor<4x1xf32>
  }
  func.func private @f2(%arg0: tensor<4x10xf32>, %arg1: tensor<4x1xf32>, %arg2: tensor<4x10xf32>) -> tensor<4x10xf32> {
    %0 = stablehlo.negate %arg2 : tensor<4x10xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<4x10xf32>, tensor<f32>) -> tensor<4xf32>
    %2 = stablehlo.reshape %1 : (tensor<4xf32>) -> tensor<4x1xf32>
    %3 = stablehlo.divide %2, %arg1 : tensor<4x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<4x1xf32>, tensor<f32>) -> tensor<4xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<4xf32>) -> tensor<4x10xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<4x10xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<4x10xf32>
    return %7 : tensor<4x10xf32>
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
