# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "jax==0.5.1",
#     "jaxlib==0.5.1",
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

    uv run --with jax==0.5.0 --with jaxlib==0.5.0 --with ml-dtypes==0.5.1 --with numpy==2.0.0 --with opt-einsum==3.3.0 --with scipy==1.14.0 reproducer.py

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
  func.func public @main(%arg0: tensor<2x10xf32>, %arg1: tensor<32xf32>, %arg2: tensor<16x16x3x32xf32>, %arg3: tensor<128xf32>, %arg4: tensor<32x128xf32>, %arg5: tensor<32xf32>, %arg6: tensor<128x32xf32>, %arg7: tensor<10xf32>, %arg8: tensor<32x10xf32>, %arg9: tensor<32xf32>, %arg10: tensor<32xf32>, %arg11: tensor<32xf32>, %arg12: tensor<32xf32>, %arg13: tensor<32xf32>, %arg14: tensor<32xf32>, %arg15: tensor<2x16xf32>, %arg16: tensor<32x2x16xf32>, %arg17: tensor<32xf32>, %arg18: tensor<2x16x32xf32>, %arg19: tensor<2x16xf32>, %arg20: tensor<32x2x16xf32>, %arg21: tensor<2x16xf32>, %arg22: tensor<32x2x16xf32>, %arg23: tensor<16x32xf32>, %arg24: tensor<2x64x64x3xf32>) -> (tensor<2x64x64x3xf32> {jax.result_info = "[0]"}) {
    %0 = stablehlo.convolution(%arg24, %arg2) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [16, 16], pad = [[0, 0], [0, 0]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x64x64x3xf32>, tensor<16x16x3x32xf32>) -> tensor<2x4x4x32xf32>
    %1 = stablehlo.reshape %arg1 : (tensor<32xf32>) -> tensor<1x1x1x32xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 2, 3] : (tensor<1x1x1x32xf32>) -> tensor<2x4x4x32xf32>
    %3 = stablehlo.add %0, %2 : tensor<2x4x4x32xf32>
    %4 = stablehlo.reshape %3 : (tensor<2x4x4x32xf32>) -> tensor<2x16x32xf32>
    %5 = stablehlo.broadcast_in_dim %arg23, dims = [1, 2] : (tensor<16x32xf32>) -> tensor<1x16x32xf32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [0, 1, 2] : (tensor<1x16x32xf32>) -> tensor<2x16x32xf32>
    %7 = stablehlo.add %4, %6 : tensor<2x16x32xf32>
    %8 = stablehlo.multiply %7, %7 : tensor<2x16x32xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x16x32xf32>
    %10 = stablehlo.multiply %9, %7 : tensor<2x16x32xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %11 = stablehlo.reduce(%7 init: %cst_0) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %cst_1 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %13 = stablehlo.divide %11, %12 : tensor<2x16xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %14 = stablehlo.reduce(%8 init: %cst_2) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %15 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %16 = stablehlo.divide %14, %15 : tensor<2x16xf32>
    %17 = stablehlo.multiply %13, %13 : tensor<2x16xf32>
    %18 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %19 = stablehlo.multiply %18, %13 : tensor<2x16xf32>
    %20 = stablehlo.subtract %16, %17 : tensor<2x16xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %22 = stablehlo.maximum %21, %20 : tensor<2x16xf32>
    %23 = stablehlo.compare  EQ, %20, %22,  FLOAT : (tensor<2x16xf32>, tensor<2x16xf32>) -> tensor<2x16xi1>
    %cst_4 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %25 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %26 = stablehlo.select %23, %24, %25 : tensor<2x16xi1>, tensor<2x16xf32>
    %27 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %28 = stablehlo.compare  EQ, %27, %22,  FLOAT : (tensor<2x16xf32>, tensor<2x16xf32>) -> tensor<2x16xi1>
    %29 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %30 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %31 = stablehlo.select %28, %29, %30 : tensor<2x16xi1>, tensor<2x16xf32>
    %32 = stablehlo.divide %26, %31 : tensor<2x16xf32>
    %33 = stablehlo.broadcast_in_dim %13, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %34 = stablehlo.broadcast_in_dim %22, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %35 = stablehlo.broadcast_in_dim %33, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %36 = stablehlo.subtract %7, %35 : tensor<2x16x32xf32>
    %cst_5 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %37 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2x16x1xf32>
    %38 = stablehlo.add %34, %37 : tensor<2x16x1xf32>
    %39 = stablehlo.rsqrt %38 : tensor<2x16x1xf32>
    %40 = stablehlo.divide %39, %38 : tensor<2x16x1xf32>
    %cst_6 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %41 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<2x16x1xf32>
    %42 = stablehlo.multiply %41, %40 : tensor<2x16x1xf32>
    %43 = stablehlo.reshape %arg10 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %44 = stablehlo.broadcast_in_dim %39, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %45 = stablehlo.broadcast_in_dim %43, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %46 = stablehlo.multiply %44, %45 : tensor<2x16x32xf32>
    %47 = stablehlo.multiply %36, %46 : tensor<2x16x32xf32>
    %48 = stablehlo.reshape %arg9 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %49 = stablehlo.broadcast_in_dim %48, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %50 = stablehlo.add %47, %49 : tensor<2x16x32xf32>
    %51 = stablehlo.dot_general %50, %arg20, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<32x2x16xf32>) -> tensor<2x16x2x16xf32>
    %52 = stablehlo.reshape %arg19 : (tensor<2x16xf32>) -> tensor<1x1x2x16xf32>
    %53 = stablehlo.broadcast_in_dim %52, dims = [0, 1, 2, 3] : (tensor<1x1x2x16xf32>) -> tensor<2x16x2x16xf32>
    %54 = stablehlo.add %51, %53 : tensor<2x16x2x16xf32>
    %55 = stablehlo.dot_general %50, %arg16, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<32x2x16xf32>) -> tensor<2x16x2x16xf32>
    %56 = stablehlo.reshape %arg15 : (tensor<2x16xf32>) -> tensor<1x1x2x16xf32>
    %57 = stablehlo.broadcast_in_dim %56, dims = [0, 1, 2, 3] : (tensor<1x1x2x16xf32>) -> tensor<2x16x2x16xf32>
    %58 = stablehlo.add %55, %57 : tensor<2x16x2x16xf32>
    %59 = stablehlo.dot_general %50, %arg22, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<32x2x16xf32>) -> tensor<2x16x2x16xf32>
    %60 = stablehlo.reshape %arg21 : (tensor<2x16xf32>) -> tensor<1x1x2x16xf32>
    %61 = stablehlo.broadcast_in_dim %60, dims = [0, 1, 2, 3] : (tensor<1x1x2x16xf32>) -> tensor<2x16x2x16xf32>
    %62 = stablehlo.add %59, %61 : tensor<2x16x2x16xf32>
    %cst_7 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %63 = stablehlo.sqrt %cst_7 : tensor<f32>
    %64 = stablehlo.convert %63 : tensor<f32>
    %65 = stablehlo.broadcast_in_dim %64, dims = [] : (tensor<f32>) -> tensor<2x16x2x16xf32>
    %66 = stablehlo.divide %54, %65 : tensor<2x16x2x16xf32>
    %67 = stablehlo.dot_general %66, %58, batching_dims = [0, 2] x [0, 2], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x16x2x16xf32>, tensor<2x16x2x16xf32>) -> tensor<2x2x16x16xf32>
    %cst_8 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %68 = stablehlo.reduce(%67 init: %cst_8) applies stablehlo.maximum across dimensions = [3] : (tensor<2x2x16x16xf32>, tensor<f32>) -> tensor<2x2x16xf32>
    %cst_9 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %69 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<2x2x16xf32>
    %70 = stablehlo.maximum %69, %68 : tensor<2x2x16xf32>
    %71 = stablehlo.broadcast_in_dim %70, dims = [0, 1, 2] : (tensor<2x2x16xf32>) -> tensor<2x2x16x1xf32>
    %72 = stablehlo.broadcast_in_dim %71, dims = [0, 1, 2, 3] : (tensor<2x2x16x1xf32>) -> tensor<2x2x16x16xf32>
    %73 = stablehlo.subtract %67, %72 : tensor<2x2x16x16xf32>
    %74 = stablehlo.exponential %73 : tensor<2x2x16x16xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %75 = stablehlo.reduce(%74 init: %cst_10) applies stablehlo.add across dimensions = [3] : (tensor<2x2x16x16xf32>, tensor<f32>) -> tensor<2x2x16xf32>
    %76 = stablehlo.broadcast_in_dim %75, dims = [0, 1, 2] : (tensor<2x2x16xf32>) -> tensor<2x2x16x1xf32>
    %77 = stablehlo.broadcast_in_dim %76, dims = [0, 1, 2, 3] : (tensor<2x2x16x1xf32>) -> tensor<2x2x16x16xf32>
    %78 = stablehlo.divide %74, %77 : tensor<2x2x16x16xf32>
    %79 = stablehlo.multiply %76, %76 : tensor<2x2x16x1xf32>
    %cst_11 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %80 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<2x2x16x1xf32>
    %81 = stablehlo.divide %80, %79 : tensor<2x2x16x1xf32>
    %82 = stablehlo.dot_general %62, %78, batching_dims = [0, 2] x [0, 1], contracting_dims = [1] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x16x2x16xf32>, tensor<2x2x16x16xf32>) -> tensor<2x2x16x16xf32>
    %83 = stablehlo.transpose %82, dims = [0, 3, 1, 2] : (tensor<2x2x16x16xf32>) -> tensor<2x16x2x16xf32>
    %84 = stablehlo.dot_general %83, %arg18, contracting_dims = [2, 3] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<2x16x2x16xf32>, tensor<2x16x32xf32>) -> tensor<2x16x32xf32>
    %85 = stablehlo.reshape %arg17 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %86 = stablehlo.broadcast_in_dim %85, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %87 = stablehlo.add %84, %86 : tensor<2x16x32xf32>
    %88 = stablehlo.add %7, %87 : tensor<2x16x32xf32>
    %89 = stablehlo.multiply %88, %88 : tensor<2x16x32xf32>
    %90 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x16x32xf32>
    %91 = stablehlo.multiply %90, %88 : tensor<2x16x32xf32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %92 = stablehlo.reduce(%88 init: %cst_12) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %93 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %94 = stablehlo.divide %92, %93 : tensor<2x16xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %95 = stablehlo.reduce(%89 init: %cst_13) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %96 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %97 = stablehlo.divide %95, %96 : tensor<2x16xf32>
    %98 = stablehlo.multiply %94, %94 : tensor<2x16xf32>
    %99 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %100 = stablehlo.multiply %99, %94 : tensor<2x16xf32>
    %101 = stablehlo.subtract %97, %98 : tensor<2x16xf32>
    %102 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %103 = stablehlo.maximum %102, %101 : tensor<2x16xf32>
    %104 = stablehlo.compare  EQ, %101, %103,  FLOAT : (tensor<2x16xf32>, tensor<2x16xf32>) -> tensor<2x16xi1>
    %105 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %106 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %107 = stablehlo.select %104, %105, %106 : tensor<2x16xi1>, tensor<2x16xf32>
    %108 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %109 = stablehlo.compare  EQ, %108, %103,  FLOAT : (tensor<2x16xf32>, tensor<2x16xf32>) -> tensor<2x16xi1>
    %110 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %111 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %112 = stablehlo.select %109, %110, %111 : tensor<2x16xi1>, tensor<2x16xf32>
    %113 = stablehlo.divide %107, %112 : tensor<2x16xf32>
    %114 = stablehlo.broadcast_in_dim %94, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %115 = stablehlo.broadcast_in_dim %103, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %116 = stablehlo.broadcast_in_dim %114, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %117 = stablehlo.subtract %88, %116 : tensor<2x16x32xf32>
    %118 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2x16x1xf32>
    %119 = stablehlo.add %115, %118 : tensor<2x16x1xf32>
    %120 = stablehlo.rsqrt %119 : tensor<2x16x1xf32>
    %121 = stablehlo.divide %120, %119 : tensor<2x16x1xf32>
    %122 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<2x16x1xf32>
    %123 = stablehlo.multiply %122, %121 : tensor<2x16x1xf32>
    %124 = stablehlo.reshape %arg12 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %125 = stablehlo.broadcast_in_dim %120, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %126 = stablehlo.broadcast_in_dim %124, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %127 = stablehlo.multiply %125, %126 : tensor<2x16x32xf32>
    %128 = stablehlo.multiply %117, %127 : tensor<2x16x32xf32>
    %129 = stablehlo.reshape %arg11 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %130 = stablehlo.broadcast_in_dim %129, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %131 = stablehlo.add %128, %130 : tensor<2x16x32xf32>
    %132 = stablehlo.dot_general %131, %arg4, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<32x128xf32>) -> tensor<2x16x128xf32>
    %133 = stablehlo.reshape %arg3 : (tensor<128xf32>) -> tensor<1x1x128xf32>
    %134 = stablehlo.broadcast_in_dim %133, dims = [0, 1, 2] : (tensor<1x1x128xf32>) -> tensor<2x16x128xf32>
    %135 = stablehlo.add %132, %134 : tensor<2x16x128xf32>
    %136 = stablehlo.multiply %135, %135 : tensor<2x16x128xf32>
    %137 = stablehlo.multiply %136, %135 : tensor<2x16x128xf32>
    %138 = stablehlo.multiply %135, %135 : tensor<2x16x128xf32>
    %cst_14 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %139 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %140 = stablehlo.multiply %139, %138 : tensor<2x16x128xf32>
    %cst_15 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %141 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %142 = stablehlo.multiply %141, %137 : tensor<2x16x128xf32>
    %143 = stablehlo.add %135, %142 : tensor<2x16x128xf32>
    %cst_16 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %144 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %145 = stablehlo.multiply %144, %143 : tensor<2x16x128xf32>
    %146 = stablehlo.tanh %145 : tensor<2x16x128xf32>
    %147 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %148 = stablehlo.subtract %147, %146 : tensor<2x16x128xf32>
    %149 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %150 = stablehlo.add %149, %146 : tensor<2x16x128xf32>
    %cst_17 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %151 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %152 = stablehlo.multiply %151, %150 : tensor<2x16x128xf32>
    %153 = stablehlo.multiply %135, %152 : tensor<2x16x128xf32>
    %154 = stablehlo.dot_general %153, %arg6, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x128xf32>, tensor<128x32xf32>) -> tensor<2x16x32xf32>
    %155 = stablehlo.reshape %arg5 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %156 = stablehlo.broadcast_in_dim %155, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %157 = stablehlo.add %154, %156 : tensor<2x16x32xf32>
    %158 = stablehlo.add %88, %157 : tensor<2x16x32xf32>
    %159 = stablehlo.multiply %158, %158 : tensor<2x16x32xf32>
    %160 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x16x32xf32>
    %161 = stablehlo.multiply %160, %158 : tensor<2x16x32xf32>
    %cst_18 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %162 = stablehlo.reduce(%158 init: %cst_18) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %163 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %164 = stablehlo.divide %162, %163 : tensor<2x16xf32>
    %cst_19 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %165 = stablehlo.reduce(%159 init: %cst_19) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %166 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %167 = stablehlo.divide %165, %166 : tensor<2x16xf32>
    %168 = stablehlo.multiply %164, %164 : tensor<2x16xf32>
    %169 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %170 = stablehlo.multiply %169, %164 : tensor<2x16xf32>
    %171 = stablehlo.subtract %167, %168 : tensor<2x16xf32>
    %172 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %173 = stablehlo.maximum %172, %171 : tensor<2x16xf32>
    %174 = stablehlo.compare  EQ, %171, %173,  FLOAT : (tensor<2x16xf32>, tensor<2x16xf32>) -> tensor<2x16xi1>
    %175 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %176 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %177 = stablehlo.select %174, %175, %176 : tensor<2x16xi1>, tensor<2x16xf32>
    %178 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %179 = stablehlo.compare  EQ, %178, %173,  FLOAT : (tensor<2x16xf32>, tensor<2x16xf32>) -> tensor<2x16xi1>
    %180 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %181 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %182 = stablehlo.select %179, %180, %181 : tensor<2x16xi1>, tensor<2x16xf32>
    %183 = stablehlo.divide %177, %182 : tensor<2x16xf32>
    %184 = stablehlo.broadcast_in_dim %164, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %185 = stablehlo.broadcast_in_dim %173, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %186 = stablehlo.broadcast_in_dim %184, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %187 = stablehlo.subtract %158, %186 : tensor<2x16x32xf32>
    %188 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2x16x1xf32>
    %189 = stablehlo.add %185, %188 : tensor<2x16x1xf32>
    %190 = stablehlo.rsqrt %189 : tensor<2x16x1xf32>
    %191 = stablehlo.divide %190, %189 : tensor<2x16x1xf32>
    %192 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<2x16x1xf32>
    %193 = stablehlo.multiply %192, %191 : tensor<2x16x1xf32>
    %194 = stablehlo.reshape %arg14 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %195 = stablehlo.broadcast_in_dim %190, dims = [0, 1, 2] : (tensor<2x16x1xf32>) -> tensor<2x16x32xf32>
    %196 = stablehlo.broadcast_in_dim %194, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %197 = stablehlo.multiply %195, %196 : tensor<2x16x32xf32>
    %198 = stablehlo.multiply %187, %197 : tensor<2x16x32xf32>
    %199 = stablehlo.reshape %arg13 : (tensor<32xf32>) -> tensor<1x1x32xf32>
    %200 = stablehlo.broadcast_in_dim %199, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %201 = stablehlo.add %198, %200 : tensor<2x16x32xf32>
    %cst_20 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %202 = stablehlo.reduce(%201 init: %cst_20) applies stablehlo.add across dimensions = [1] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x32xf32>
    %cst_21 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %203 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<2x32xf32>
    %204 = stablehlo.divide %202, %203 : tensor<2x32xf32>
    %205 = stablehlo.dot_general %204, %arg8, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x32xf32>, tensor<32x10xf32>) -> tensor<2x10xf32>
    %206 = stablehlo.reshape %arg7 : (tensor<10xf32>) -> tensor<1x10xf32>
    %207 = stablehlo.broadcast_in_dim %206, dims = [0, 1] : (tensor<1x10xf32>) -> tensor<2x10xf32>
    %208 = stablehlo.add %205, %207 : tensor<2x10xf32>
    %209:2 = call @f1(%208) : (tensor<2x10xf32>) -> (tensor<2x10xf32>, tensor<2x1xf32>)
    %210 = stablehlo.divide %cst_4, %cst : tensor<f32>
    %211 = stablehlo.broadcast_in_dim %210, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %212 = stablehlo.negate %211 : tensor<2xf32>
    %213 = stablehlo.broadcast_in_dim %212, dims = [0] : (tensor<2xf32>) -> tensor<2x10xf32>
    %214 = stablehlo.multiply %arg0, %213 : tensor<2x10xf32>
    %215 = call @f2(%209#0, %209#1, %214) : (tensor<2x10xf32>, tensor<2x1xf32>, tensor<2x10xf32>) -> tensor<2x10xf32>
    %216 = stablehlo.dot_general %215, %arg8, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x10xf32>, tensor<32x10xf32>) -> tensor<2x32xf32>
    %217 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<2x32xf32>
    %218 = stablehlo.divide %216, %217 : tensor<2x32xf32>
    %219 = stablehlo.broadcast_in_dim %218, dims = [0, 2] : (tensor<2x32xf32>) -> tensor<2x16x32xf32>
    %220 = stablehlo.multiply %187, %219 : tensor<2x16x32xf32>
    %221 = stablehlo.multiply %219, %197 : tensor<2x16x32xf32>
    %222 = stablehlo.broadcast_in_dim %194, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %223 = stablehlo.multiply %220, %222 : tensor<2x16x32xf32>
    %cst_22 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %224 = stablehlo.reduce(%223 init: %cst_22) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %225 = stablehlo.reshape %224 : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %226 = stablehlo.multiply %225, %193 : tensor<2x16x1xf32>
    %cst_23 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %227 = stablehlo.reduce(%226 init: %cst_23) applies stablehlo.add across dimensions = [2] : (tensor<2x16x1xf32>, tensor<f32>) -> tensor<2x16xf32>
    %228 = stablehlo.multiply %227, %183 : tensor<2x16xf32>
    %229 = stablehlo.negate %228 : tensor<2x16xf32>
    %230 = stablehlo.multiply %229, %170 : tensor<2x16xf32>
    %231 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %232 = stablehlo.divide %228, %231 : tensor<2x16xf32>
    %233 = stablehlo.broadcast_in_dim %232, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x32xf32>
    %234 = stablehlo.multiply %233, %161 : tensor<2x16x32xf32>
    %235 = stablehlo.negate %221 : tensor<2x16x32xf32>
    %cst_24 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %236 = stablehlo.reduce(%235 init: %cst_24) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %237 = stablehlo.reshape %236 : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %238 = stablehlo.add %234, %221 : tensor<2x16x32xf32>
    %cst_25 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %239 = stablehlo.reduce(%237 init: %cst_25) applies stablehlo.add across dimensions = [2] : (tensor<2x16x1xf32>, tensor<f32>) -> tensor<2x16xf32>
    %240 = stablehlo.add %230, %239 : tensor<2x16xf32>
    %241 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %242 = stablehlo.divide %240, %241 : tensor<2x16xf32>
    %243 = stablehlo.broadcast_in_dim %242, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x32xf32>
    %244 = stablehlo.add %238, %243 : tensor<2x16x32xf32>
    %245 = stablehlo.dot_general %244, %arg6, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<128x32xf32>) -> tensor<2x16x128xf32>
    %246 = stablehlo.multiply %135, %245 : tensor<2x16x128xf32>
    %247 = stablehlo.multiply %245, %152 : tensor<2x16x128xf32>
    %248 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %249 = stablehlo.multiply %248, %246 : tensor<2x16x128xf32>
    %250 = stablehlo.multiply %249, %148 : tensor<2x16x128xf32>
    %251 = stablehlo.multiply %250, %146 : tensor<2x16x128xf32>
    %252 = stablehlo.add %250, %251 : tensor<2x16x128xf32>
    %253 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %254 = stablehlo.multiply %253, %252 : tensor<2x16x128xf32>
    %255 = stablehlo.add %247, %254 : tensor<2x16x128xf32>
    %256 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<2x16x128xf32>
    %257 = stablehlo.multiply %256, %254 : tensor<2x16x128xf32>
    %258 = stablehlo.multiply %257, %140 : tensor<2x16x128xf32>
    %259 = stablehlo.add %255, %258 : tensor<2x16x128xf32>
    %260 = stablehlo.dot_general %259, %arg4, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x16x128xf32>, tensor<32x128xf32>) -> tensor<2x16x32xf32>
    %261 = stablehlo.multiply %117, %260 : tensor<2x16x32xf32>
    %262 = stablehlo.multiply %260, %127 : tensor<2x16x32xf32>
    %263 = stablehlo.broadcast_in_dim %124, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %264 = stablehlo.multiply %261, %263 : tensor<2x16x32xf32>
    %cst_26 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %265 = stablehlo.reduce(%264 init: %cst_26) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %266 = stablehlo.reshape %265 : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %267 = stablehlo.multiply %266, %123 : tensor<2x16x1xf32>
    %cst_27 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %268 = stablehlo.reduce(%267 init: %cst_27) applies stablehlo.add across dimensions = [2] : (tensor<2x16x1xf32>, tensor<f32>) -> tensor<2x16xf32>
    %269 = stablehlo.multiply %268, %113 : tensor<2x16xf32>
    %270 = stablehlo.negate %269 : tensor<2x16xf32>
    %271 = stablehlo.multiply %270, %100 : tensor<2x16xf32>
    %272 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %273 = stablehlo.divide %269, %272 : tensor<2x16xf32>
    %274 = stablehlo.broadcast_in_dim %273, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x32xf32>
    %275 = stablehlo.multiply %274, %91 : tensor<2x16x32xf32>
    %276 = stablehlo.add %244, %275 : tensor<2x16x32xf32>
    %277 = stablehlo.negate %262 : tensor<2x16x32xf32>
    %cst_28 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %278 = stablehlo.reduce(%277 init: %cst_28) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %279 = stablehlo.reshape %278 : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %280 = stablehlo.add %276, %262 : tensor<2x16x32xf32>
    %cst_29 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %281 = stablehlo.reduce(%279 init: %cst_29) applies stablehlo.add across dimensions = [2] : (tensor<2x16x1xf32>, tensor<f32>) -> tensor<2x16xf32>
    %282 = stablehlo.add %271, %281 : tensor<2x16xf32>
    %283 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %284 = stablehlo.divide %282, %283 : tensor<2x16xf32>
    %285 = stablehlo.broadcast_in_dim %284, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x32xf32>
    %286 = stablehlo.add %280, %285 : tensor<2x16x32xf32>
    %287 = stablehlo.dot_general %286, %arg18, contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<2x16x32xf32>, tensor<2x16x32xf32>) -> tensor<2x16x2x16xf32>
    %288 = stablehlo.transpose %287, dims = [0, 2, 3, 1] : (tensor<2x16x2x16xf32>) -> tensor<2x2x16x16xf32>
    %289 = stablehlo.dot_general %288, %62, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x2x16x16xf32>, tensor<2x16x2x16xf32>) -> tensor<2x2x16x16xf32>
    %290 = stablehlo.dot_general %288, %78, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<2x2x16x16xf32>, tensor<2x2x16x16xf32>) -> tensor<2x2x16x16xf32>
    %291 = stablehlo.transpose %290, dims = [0, 3, 1, 2] : (tensor<2x2x16x16xf32>) -> tensor<2x16x2x16xf32>
    %292 = stablehlo.dot_general %291, %arg22, contracting_dims = [2, 3] x [1, 2], precision = [DEFAULT, DEFAULT] : (tensor<2x16x2x16xf32>, tensor<32x2x16xf32>) -> tensor<2x16x32xf32>
    %293 = stablehlo.broadcast_in_dim %81, dims = [0, 1, 2, 3] : (tensor<2x2x16x1xf32>) -> tensor<2x2x16x16xf32>
    %294 = stablehlo.multiply %289, %293 : tensor<2x2x16x16xf32>
    %295 = stablehlo.multiply %294, %74 : tensor<2x2x16x16xf32>
    %cst_30 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %296 = stablehlo.reduce(%295 init: %cst_30) applies stablehlo.add across dimensions = [3] : (tensor<2x2x16x16xf32>, tensor<f32>) -> tensor<2x2x16xf32>
    %297 = stablehlo.reshape %296 : (tensor<2x2x16xf32>) -> tensor<2x2x16x1xf32>
    %298 = stablehlo.negate %297 : tensor<2x2x16x1xf32>
    %299 = stablehlo.broadcast_in_dim %76, dims = [0, 1, 2, 3] : (tensor<2x2x16x1xf32>) -> tensor<2x2x16x16xf32>
    %300 = stablehlo.divide %289, %299 : tensor<2x2x16x16xf32>
    %cst_31 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %301 = stablehlo.reduce(%298 init: %cst_31) applies stablehlo.add across dimensions = [3] : (tensor<2x2x16x1xf32>, tensor<f32>) -> tensor<2x2x16xf32>
    %302 = stablehlo.broadcast_in_dim %301, dims = [0, 1, 2] : (tensor<2x2x16xf32>) -> tensor<2x2x16x16xf32>
    %303 = stablehlo.add %300, %302 : tensor<2x2x16x16xf32>
    %304 = stablehlo.multiply %303, %74 : tensor<2x2x16x16xf32>
    %305 = stablehlo.dot_general %304, %66, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x2x16x16xf32>, tensor<2x16x2x16xf32>) -> tensor<2x2x16x16xf32>
    %306 = stablehlo.transpose %305, dims = [0, 2, 1, 3] : (tensor<2x2x16x16xf32>) -> tensor<2x16x2x16xf32>
    %307 = stablehlo.dot_general %304, %58, batching_dims = [0, 1] x [0, 2], contracting_dims = [3] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x2x16x16xf32>, tensor<2x16x2x16xf32>) -> tensor<2x2x16x16xf32>
    %308 = stablehlo.transpose %307, dims = [0, 2, 1, 3] : (tensor<2x2x16x16xf32>) -> tensor<2x16x2x16xf32>
    %309 = stablehlo.dot_general %306, %arg16, contracting_dims = [2, 3] x [1, 2], precision = [DEFAULT, DEFAULT] : (tensor<2x16x2x16xf32>, tensor<32x2x16xf32>) -> tensor<2x16x32xf32>
    %310 = stablehlo.add %292, %309 : tensor<2x16x32xf32>
    %311 = stablehlo.broadcast_in_dim %64, dims = [] : (tensor<f32>) -> tensor<2x16x2x16xf32>
    %312 = stablehlo.divide %308, %311 : tensor<2x16x2x16xf32>
    %313 = stablehlo.dot_general %312, %arg20, contracting_dims = [2, 3] x [1, 2], precision = [DEFAULT, DEFAULT] : (tensor<2x16x2x16xf32>, tensor<32x2x16xf32>) -> tensor<2x16x32xf32>
    %314 = stablehlo.add %310, %313 : tensor<2x16x32xf32>
    %315 = stablehlo.multiply %36, %314 : tensor<2x16x32xf32>
    %316 = stablehlo.multiply %314, %46 : tensor<2x16x32xf32>
    %317 = stablehlo.broadcast_in_dim %43, dims = [0, 1, 2] : (tensor<1x1x32xf32>) -> tensor<2x16x32xf32>
    %318 = stablehlo.multiply %315, %317 : tensor<2x16x32xf32>
    %cst_32 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %319 = stablehlo.reduce(%318 init: %cst_32) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %320 = stablehlo.reshape %319 : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %321 = stablehlo.multiply %320, %42 : tensor<2x16x1xf32>
    %cst_33 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %322 = stablehlo.reduce(%321 init: %cst_33) applies stablehlo.add across dimensions = [2] : (tensor<2x16x1xf32>, tensor<f32>) -> tensor<2x16xf32>
    %323 = stablehlo.multiply %322, %32 : tensor<2x16xf32>
    %324 = stablehlo.negate %323 : tensor<2x16xf32>
    %325 = stablehlo.multiply %324, %19 : tensor<2x16xf32>
    %326 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %327 = stablehlo.divide %323, %326 : tensor<2x16xf32>
    %328 = stablehlo.broadcast_in_dim %327, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x32xf32>
    %329 = stablehlo.multiply %328, %10 : tensor<2x16x32xf32>
    %330 = stablehlo.add %286, %329 : tensor<2x16x32xf32>
    %331 = stablehlo.negate %316 : tensor<2x16x32xf32>
    %cst_34 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %332 = stablehlo.reduce(%331 init: %cst_34) applies stablehlo.add across dimensions = [2] : (tensor<2x16x32xf32>, tensor<f32>) -> tensor<2x16xf32>
    %333 = stablehlo.reshape %332 : (tensor<2x16xf32>) -> tensor<2x16x1xf32>
    %334 = stablehlo.add %330, %316 : tensor<2x16x32xf32>
    %cst_35 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %335 = stablehlo.reduce(%333 init: %cst_35) applies stablehlo.add across dimensions = [2] : (tensor<2x16x1xf32>, tensor<f32>) -> tensor<2x16xf32>
    %336 = stablehlo.add %325, %335 : tensor<2x16xf32>
    %337 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x16xf32>
    %338 = stablehlo.divide %336, %337 : tensor<2x16xf32>
    %339 = stablehlo.broadcast_in_dim %338, dims = [0, 1] : (tensor<2x16xf32>) -> tensor<2x16x32xf32>
    %340 = stablehlo.add %334, %339 : tensor<2x16x32xf32>
    %341 = stablehlo.reshape %340 : (tensor<2x16x32xf32>) -> tensor<2x4x4x32xf32>
    %342 = stablehlo.reverse %arg2, dims = [0, 1] : tensor<16x16x3x32xf32>
    %343 = stablehlo.convolution(%341, %342) dim_numbers = [b, 0, 1, f]x[0, 1, o, i]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[15, 15], [15, 15]], lhs_dilate = [16, 16], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x4x4x32xf32>, tensor<16x16x3x32xf32>) -> tensor<2x64x64x3xf32>
    return %343 : tensor<2x64x64x3xf32>
  }
  func.func private @f1(%arg0: tensor<2x10xf32>) -> (tensor<2x10xf32>, tensor<2x1xf32>) {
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
    return %6, %8 : tensor<2x10xf32>, tensor<2x1xf32>
  }
  func.func private @f2(%arg0: tensor<2x10xf32>, %arg1: tensor<2x1xf32>, %arg2: tensor<2x10xf32>) -> tensor<2x10xf32> {
    %0 = stablehlo.negate %arg2 : tensor<2x10xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<2x10xf32>, tensor<f32>) -> tensor<2xf32>
    %2 = stablehlo.reshape %1 : (tensor<2xf32>) -> tensor<2x1xf32>
    %3 = stablehlo.divide %2, %arg1 : tensor<2x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<2x1xf32>, tensor<f32>) -> tensor<2xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<2xf32>) -> tensor<2x10xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<2x10xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<2x10xf32>
    return %7 : tensor<2x10xf32>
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
