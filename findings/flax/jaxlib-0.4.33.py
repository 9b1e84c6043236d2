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
"""Times compiling one StableHLO program, on made-up inputs.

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
  func.func public @main(%arg0: tensor<2x10xf32> {mhlo.layout_mode = "default"}, %arg1: tensor<32xf32> {mhlo.layout_mode = "default"}, %arg2: tensor<16x16x3x32xf32> {mhlo.layout_mode = "default"}, %arg3: tensor<128xf32> {mhlo.layout_mode = "default"}, %arg4: tensor<32x128xf32> {mhlo.layout_mode = "default"}, %arg5: tensor<32xf32> {mhlo.layout_mode = "default"}, %arg6: tensor<128x32xf32> {mhlo.layout_mode = "default"}, %arg7: tensor<10xf32> {mhlo.layout_mode = "default"}, %arg8: tensor<32x10xf32> {mhlo.layout_mode = "default"}, %arg9: tensor<32xf32> {mhlo.layout_mode = "default"}, %arg10: tensor<32xf32> {mhlo.layout_mode = "default"}, %arg11: tensor<32xf32> {mhlo.layout_mode = "default"}, %arg12: tensor<32xf32> {mhlo.layout_mode = "default"}, %arg13: tensor<32xf32> {mhlo.layout_mode = "default"}, %arg14: tensor<32xf32> {mhlo.layout_mode = "default"}, %arg15: tensor<2x16xf32> {mhlo.layout_mode = "default"}, %arg16: tensor<32x2x16xf32> {mhlo.layout_mode = "default"}, %arg17: tensor<32xf32> {mhlo.layout_mode = "default"}, %arg18: tensor<2x16x32xf32> {mhlo.layout_mode = "default"}, %arg19: tensor<2x16xf32> {mhlo.layout_mode = "default"}, %arg20: tensor<32x2x16xf32> {mhlo.layout_mode = "default"}, %arg21: tensor<2x16xf32> {mhlo.layout_mode = "default"}, %arg22: tensor<32x2x16xf32> {mhlo.layout_mode = "default"}, %arg23: tensor<16x32xf32> {mhlo.layout_mode = "default"}, %arg24: tensor<2x64x64x3xf32> {mhlo.layout_mode = "default"}) -> (tensor<2xf32> {jax.result_info = "[0]", mhlo.layout_mode = "default"}) {
    %0 = stablehlo.convolution(%arg24, %arg2) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [16, 16], pad = [[0, 0], [0, 0]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x64x64x3xf32>, tensor<16x16x3x32xf32>) -> tensor<2x4x4x32xf32>
    %1 = stablehlo.reshape %arg1 : (tensor<32xf32>) -> tensor<1x1x1x32xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 2, 3] : (tensor<1x1x1x32xf32>) -> tensor<2x4x4x32xf32>
    %3 = stablehlo.add %0, %2 : tensor<2x4x4x32xf32>
    %4 = stablehlo.reshape %3 : (tensor<2x4x4x32xf32>) -> tensor<2x16x32xf32>
    %5 = stablehlo.broadcast_in_dim %arg23, dims = [1, 2] : (tensor<16x32xf32>) -> tensor<1x16x32xf32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [0, 1, 2] : (tensor<1x16x32xf32>) -> tensor<2x16x32xf32>
    %7 = stablehlo.add %4, %6 : tensor<2x16x32xf32>
    %8 = stablehlo.multiply %7, %7 : tensor<2x16x32xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%7 init: %cst) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %cst_0 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %11 = stablehlo.divide %9, %10 : tensor<2x16xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %12 = stablehlo.reduce(%8 init: %cst_1) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %cst_2 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %14 = stablehlo.divide %12, %13 : tensor<2x16xf32>
    %15 = stablehlo.multiply %11, %11 : tensor<2x16xf32>
    %16 = stablehlo.subtract %14, %15 : tensor<2x16xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %18 = stablehlo.maximum %17, %16 : tensor<2x16xf32>
    %19 = stablehlo.broadcast_in_dim %11, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %20 = stablehlo.broadcast_in_dim %18, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %21 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %22 = stablehlo.subtract %7, %21 : tensor<2x16x32xf32>
    %cst_4 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %23 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x16x1xf32>
    %24 = stablehlo.add %20, %23 : tensor<2x16x1xf32>
    %25 = stablehlo.rsqrt %24 : tensor<2x16x1xf32>
    %26 = stablehlo.reshape %arg10 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %27 = stablehlo.broadcast_in_dim %25, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %28 = stablehlo.broadcast_in_dim %26, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %29 = stablehlo.multiply %27, %28 : tensor<2x16x32xf32>
    %30 = stablehlo.multiply %22, %29 : tensor<2x16x32xf32>
    %31 = stablehlo.reshape %arg9 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %32 = stablehlo.broadcast_in_dim %31, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %33 = stablehlo.add %30, %32 : tensor<2x16x32xf32>
    %34 = stablehlo.dot_general %33, %arg20, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<32x2x16xf32>) -> tensor<2x16x2x16xf32>
    %35 = stablehlo.reshape %arg19 : (tensor<2x16xf32>) -> tensor<1x1x2x16xf32>
    %36 = stablehlo.broadcast_in_dim %35, dims = [0, 1, 2, 3] : (tensor<1x1x2x16xf32>) -> tensor<2x16x2x16xf32>
    %37 = stablehlo.add %34, %36 : tensor<2x16x2x16xf32>
    %38 = stablehlo.dot_general %33, %arg16, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<32x2x16xf32>) -> tensor<2x16x2x16xf32>
    %39 = stablehlo.reshape %arg15 : (tensor<2x16xf32>) -> tensor<1x1x2x16xf32>
    %40 = stablehlo.broadcast_in_dim %39, dims = [0, 1, 2, 3] : (tensor<1x1x2x16xf32>) -> tensor<2x16x2x16xf32>
    %41 = stablehlo.add %38, %40 : tensor<2x16x2x16xf32>
    %42 = stablehlo.dot_general %33, %arg22, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<32x2x16xf32>) -> tensor<2x16x2x16xf32>
    %43 = stablehlo.reshape %arg21 : (tensor<2x16xf32>) -> tensor<1x1x2x16xf32>
    %44 = stablehlo.broadcast_in_dim %43, dims = [0, 1, 2, 3] : (tensor<1x1x2x16xf32>) -> tensor<2x16x2x16xf32>
    %45 = stablehlo.add %42, %44 : tensor<2x16x2x16xf32>
    %cst_5 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %46 = stablehlo.sqrt %cst_5 : tensor<f32>
    %47 = stablehlo.convert %46 : tensor<f32>
    %48 = stablehlo.broadcast_in_dim %47, dims = [] : (tensor<f32>) -> tensor<2x16x2x16xf32>
    %49 = stablehlo.divide %37, %48 : tensor<2x16x2x16xf32>
    %50 = stablehlo.dot_general %49, %41, batching_dims = [0, 2] x [0, 2], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x16x2x16xf32>, tensor<2x16x2x16xf32>) -> tensor<2x2x16x16xf32>
    %cst_6 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %51 = stablehlo.reduce(%50 init: %cst_6) applies stablehlo.maximum across dimensions = [3] : (tensor<2x2x16x16xf32>, tensor<f32>) -> tensor<2x2x16xf32>
    %cst_7 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %52 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<2x2x16xf32>
    %53 = stablehlo.maximum %52, %51 : tensor<2x2x16xf32>
    %54 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2] : (tensor<2x2x16xf32>) -> tensor<2x2x16x1xf32>
    %55 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2, 3] : (tensor<2x2x16x1xf32>) -> tensor<2x2x16x16xf32>
    %56 = stablehlo.subtract %50, %55 : tensor<2x2x16x16xf32>
    %57 = stablehlo.exponential %56 : tensor<2x2x16x16xf32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %58 = stablehlo.reduce(%57 init: %cst_8) applies stablehlo.add across dimensions = [3] : (tensor<2x2x16x16xf32>, tensor<f32>) -> tensor<2x2x16xf32>
    %59 = stablehlo.broadcast_in_dim %58, dims = [0, 1, 2] : (tensor<2x2x16xf32>) -> tensor<2x2x16x1xf32>
    %60 = stablehlo.broadcast_in_dim %59, dims = [0, 1, 2, 3] : (tensor<2x2x16x1xf32>) -> tensor<2x2x16x16xf32>
    %61 = stablehlo.divide %57, %60 : tensor<2x2x16x16xf32>
    %62 = stablehlo.dot_general %45, %61, batching_dims = [0, 2] x [0, 1], contracting_dims = [1] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x16x2x16xf32>, tensor<2x2x16x16xf32>) -> tensor<2x2x16x16xf32>
    %63 = stablehlo.transpose %62, dims = [0, 3, 1, 2] : (tensor<2x2x16x16xf32>) -> tensor<2x16x2x16xf32>
    %64 = stablehlo.dot_general %63, %arg18, contracting_dims = [2, 3] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<2x16x2x16xf32>, tensor<2x16x32xf32>) -> tensor<2x16x32xf32>
    %65 = stablehlo.reshape %arg17 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %66 = stablehlo.broadcast_in_dim %65, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %67 = stablehlo.add %64, %66 : tensor<2x16x32xf32>
    %68 = stablehlo.add %7, %67 : tensor<2x16x32xf32>
    %69 = stablehlo.multiply %68, %68 : tensor<2x16x32xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %70 = stablehlo.reduce(%68 init: %cst_9) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %cst_10 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %71 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %72 = stablehlo.divide %70, %71 : tensor<2x16xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %73 = stablehlo.reduce(%69 init: %cst_11) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %cst_12 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %74 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %75 = stablehlo.divide %73, %74 : tensor<2x16xf32>
    %76 = stablehlo.multiply %72, %72 : tensor<2x16xf32>
    %77 = stablehlo.subtract %75, %76 : tensor<2x16xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %78 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %79 = stablehlo.maximum %78, %77 : tensor<2x16xf32>
    %80 = stablehlo.broadcast_in_dim %72, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %81 = stablehlo.broadcast_in_dim %79, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %82 = stablehlo.broadcast_in_dim %80, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %83 = stablehlo.subtract %68, %82 : tensor<2x16x32xf32>
    %cst_14 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %84 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<2x16x1xf32>
    %85 = stablehlo.add %81, %84 : tensor<2x16x1xf32>
    %86 = stablehlo.rsqrt %85 : tensor<2x16x1xf32>
    %87 = stablehlo.reshape %arg12 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %88 = stablehlo.broadcast_in_dim %86, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %89 = stablehlo.broadcast_in_dim %87, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %90 = stablehlo.multiply %88, %89 : tensor<2x16x32xf32>
    %91 = stablehlo.multiply %83, %90 : tensor<2x16x32xf32>
    %92 = stablehlo.reshape %arg11 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %93 = stablehlo.broadcast_in_dim %92, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %94 = stablehlo.add %91, %93 : tensor<2x16x32xf32>
    %95 = stablehlo.dot_general %94, %arg4, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<32x128xf32>) -> tensor<2x16x128xf32>
    %96 = stablehlo.reshape %arg3 : (tensor<128xf32>) -> tensor<1x1x128xf32>
    %97 = stablehlo.broadcast_in_dim %96, dims = [0, 1, 2] : (tensor<1x1x128xf32>) -> tensor<2x16x128xf32>
    %98 = stablehlo.add %95, %97 : tensor<2x16x128xf32>
    %99 = stablehlo.multiply %98, %98 : tensor<2x16x128xf32>
    %100 = stablehlo.multiply %99, %98 : tensor<2x16x128xf32>
    %cst_15 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %101 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %102 = stablehlo.multiply %101, %100 : tensor<2x16x128xf32>
    %103 = stablehlo.add %98, %102 : tensor<2x16x128xf32>
    %cst_16 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %104 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %105 = stablehlo.multiply %104, %103 : tensor<2x16x128xf32>
    %106 = stablehlo.tanh %105 : tensor<2x16x128xf32>
    %cst_17 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %107 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %108 = stablehlo.add %107, %106 : tensor<2x16x128xf32>
    %cst_18 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %109 = stablehlo.broadcast_in_dim %cst_18, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %110 = stablehlo.multiply %109, %108 : tensor<2x16x128xf32>
    %111 = stablehlo.multiply %98, %110 : tensor<2x16x128xf32>
    %112 = stablehlo.dot_general %111, %arg6, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x128xf32>, tensor<128x32xf32>) -> tensor<2x16x32xf32>
    %113 = stablehlo.reshape %arg5 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %114 = stablehlo.broadcast_in_dim %113, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %115 = stablehlo.add %112, %114 : tensor<2x16x32xf32>
    %116 = stablehlo.add %68, %115 : tensor<2x16x32xf32>
    %117 = stablehlo.multiply %116, %116 : tensor<2x16x32xf32>
    %cst_19 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %118 = stablehlo.reduce(%116 init: %cst_19) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %cst_20 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %119 = stablehlo.broadcast_in_dim %cst_20, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %120 = stablehlo.divide %118, %119 : tensor<2x16xf32>
    %cst_21 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %121 = stablehlo.reduce(%117 init: %cst_21) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %cst_22 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %122 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %123 = stablehlo.divide %121, %122 : tensor<2x16xf32>
    %124 = stablehlo.multiply %120, %120 : tensor<2x16xf32>
    %125 = stablehlo.subtract %123, %124 : tensor<2x16xf32>
    %cst_23 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %126 = stablehlo.broadcast_in_dim %cst_23, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %127 = stablehlo.maximum %126, %125 : tensor<2x16xf32>
    %128 = stablehlo.broadcast_in_dim %120, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %129 = stablehlo.broadcast_in_dim %127, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %130 = stablehlo.broadcast_in_dim %128, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %131 = stablehlo.subtract %116, %130 : tensor<2x16x32xf32>
    %cst_24 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %132 = stablehlo.broadcast_in_dim %cst_24, dims = [] : (tensor<f32>) -> tensor<2x16x1xf32>
    %133 = stablehlo.add %129, %132 : tensor<2x16x1xf32>
    %134 = stablehlo.rsqrt %133 : tensor<2x16x1xf32>
    %135 = stablehlo.reshape %arg14 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %136 = stablehlo.broadcast_in_dim %134, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %137 = stablehlo.broadcast_in_dim %135, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %138 = stablehlo.multiply %136, %137 : tensor<2x16x32xf32>
    %139 = stablehlo.multiply %131, %138 : tensor<2x16x32xf32>
    %140 = stablehlo.reshape %arg13 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %141 = stablehlo.broadcast_in_dim %140, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %142 = stablehlo.add %139, %141 : tensor<2x16x32xf32>
    %cst_25 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %143 = stablehlo.reduce(%142 init: %cst_25) applies stablehlo.add across dimensions = [1] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x32xf32>
    %cst_26 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %144 = stablehlo.broadcast_in_dim %cst_26, dims = [] : (tensor<f32>) -> tensor<2x32xf32>
    %145 = stablehlo.divide %143, %144 : tensor<2x32xf32>
    %146 = stablehlo.dot_general %145, %arg8, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x32xf32>, tensor<32x10xf32>) -> tensor<2x10xf32>
    %147 = stablehlo.reshape %arg7 : (tensor<10xf32>) -> tensor<1x10xf32>
    %148 = stablehlo.broadcast_in_dim %147, dims = [0, 1] : (tensor<1x10xf32>) -> tensor<2x10xf32>
    %149 = stablehlo.add %146, %148 : tensor<2x10xf32>
    %150 = call @f1(%149) : (tensor<2x10xf32>) -> tensor<2x10xf32>
    %151 = stablehlo.multiply %arg0, %150 : tensor<2x10xf32>
    %cst_27 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %152 = stablehlo.reduce(%151 init: %cst_27) applies stablehlo.add across dimensions = [1] : (tensor<2x10xf32>, tensor<f32>) -> tensor<2xf32>
    %153 = stablehlo.negate %152 : tensor<2xf32>
    return %153 : tensor<2xf32>
  }
  func.func private @f1(%arg0: tensor<2x10xf32> {mhlo.layout_mode = "default"}) -> (tensor<2x10xf32> {mhlo.layout_mode = "default"}) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<2x10xf32>, tensor<f32>) -> tensor<2xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<2xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<2xf32>) -> tensor<2x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<2x1xf32>) -> tensor<2x10xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<2x10xf32>
    %6 = stablehlo.exponential %5 : tensor<2x10xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<2x10xf32>, tensor<f32>) -> tensor<2xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<2xf32>) -> tensor<2x1xf32>
    %9 = stablehlo.log %8 : tensor<2x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<2x1xf32>) -> tensor<2x10xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<2x10xf32>
    return %11 : tensor<2x10xf32>
  }
}
"""
INPUTS = [  # Each has a type, a shape and, if it is a scalar that the program depends on, a value.
    ("float32", [2, 10], None),
    ("float32", [32], None),
    ("float32", [16, 16, 3, 32], None),
    ("float32", [128], None),
    ("float32", [32, 128], None),
    ("float32", [32], None),
    ("float32", [128, 32], None),
    ("float32", [10], None),
    ("float32", [32, 10], None),
    ("float32", [32], None),
    ("float32", [32], None),
    ("float32", [32], None),
    ("float32", [32], None),
    ("float32", [32], None),
    ("float32", [32], None),
    ("float32", [2, 16], None),
    ("float32", [32, 2, 16], None),
    ("float32", [32], None),
    ("float32", [2, 16, 32], None),
    ("float32", [2, 16], None),
    ("float32", [32, 2, 16], None),
    ("float32", [2, 16], None),
    ("float32", [32, 2, 16], None),
    ("float32", [16, 32], None),
    ("float32", [2, 64, 64, 3], None),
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
