package simd

import "golang.org/x/sys/cpu"

func native() []*Set {
	var sets []*Set
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		sets = append(sets, &Set{
			Name: "avx512", TileCols: 64, Tile: tileAVX512, Transpose: transposeAVX2, Prefetch: prefetchSSE,
			Sum: sumAVX512, Max: maxAVX512, Dot: dotAVX512, Deviation: deviationAVX512,
			Affine: affineAVX512, Axpy: axpyAVX512, Exp: expAVX512, SoftmaxGrad: softmaxGradAVX512,
			ReLU: reluAVX512, ReLUGrad: reluGradAVX512, Dropout: dropoutAVX512,
			Normalize: normalizeAVX512, NormGainGrad: normGainGradAVX512, NormInputGrad: normInputGradAVX512, Adam: adamAVX512,
			Mul: mulAVX512, MulAdd: mulAddAVX512, Logistic: logisticAVX512, Slope: slopeAVX512, NormalCDF: normalCDFAVX512,
		})
		if cpu.X86.HasAVX512BF16 {
			sets[0].BF16 = &BF16{tileBF16AVX512, pairAlongAVX512, pairAcrossAVX512}
		}
		if cpu.X86.HasAVX512VNNI {
			sets[0].Int8 = &Int8{tileInt8AVX512, 127, absMaxAVX512, quantizeAVX512, dequantizeAVX512}
		}
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, &Set{
			Name: "avx2", TileCols: 16, Tile: tileAVX2, Transpose: transposeAVX2, Prefetch: prefetchSSE,
			Sum: sumAVX2, Max: maxAVX2, Dot: dotAVX2, Deviation: deviationAVX2,
			Affine: affineAVX2, Axpy: axpyAVX2, Exp: expAVX2, SoftmaxGrad: softmaxGradAVX2,
			ReLU: reluAVX2, ReLUGrad: reluGradAVX2, Dropout: dropoutAVX2,
			Normalize: normalizeAVX2, NormGainGrad: normGainGradAVX2, NormInputGrad: normInputGradAVX2, Adam: adamAVX2,
			Mul: mulAVX2, MulAdd: mulAddAVX2, Logistic: logisticAVX2, Slope: slopeAVX2, NormalCDF: normalCDFAVX2,
			// Weights give up a bit, so that two products always fit in 16.
			Int8: &Int8{tileInt8AVX2, 63, absMaxAVX2, quantizeAllAVX2, dequantizeAVX2},
		})
	}
	return sets
}

func quantizeAllAVX2(dst, x []float32, scale float32, zero int32) {
	whole := len(x) &^ 7
	quantizeAVX2(dst, x[:whole], scale, zero)
	quantize(dst[whole/4:], x[whole:], scale, zero)
}

func transposeAVX2(dst []float32, ldd int, src []float32, lds, rows, cols int) {
	whole := cols &^ 7
	if rows < 8 || whole == 0 {
		transpose(dst, ldd, src, lds, rows, cols)
		return
	}
	for i := 0; i < rows; i += 8 {
		top := min(i, rows-8) // the last strip overlaps the one before it
		transposeStripAVX2(dst[top:], ldd, src[top*lds:], lds, whole/8)
	}
	if whole < cols {
		transpose(dst[whole*ldd:], ldd, src[whole:], lds, rows, cols-whole)
	}
}
