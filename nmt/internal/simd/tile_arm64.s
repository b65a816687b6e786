#include "textflag.h"

// ROW adds an element of A, which it steps past, times the row of B in V24-V27 to four sums.
#define ROW(a, factor, s0, s1, s2, s3) \
	VLD1R (a), [factor.S4]         \
	ADD   R3, a                    \
	VFMLA V24.S4, factor.S4, s0.S4 \
	VFMLA V25.S4, factor.S4, s1.S4 \
	VFMLA V26.S4, factor.S4, s2.S4 \
	VFMLA V27.S4, factor.S4, s3.S4

// START loads a row's sums and the address of its first element of A.
#define START(a, s0, s1, s2, s3) \
	VLD1.P 64(R7), [s0.S4, s1.S4, s2.S4, s3.S4] \
	MOVD.P 8(R2), a                             \
	ADD    a<<2, R1, a

// func fullTileNEON(c *[96]float32, a *float32, offsets *[6]int, aStep int, b *float32, ldb, k int)
TEXT ·fullTileNEON(SB), NOSPLIT, $0-56
	MOVD c+0(FP), R0
	MOVD a+8(FP), R1
	MOVD offsets+16(FP), R2
	MOVD aStep+24(FP), R3
	MOVD b+32(FP), R4
	MOVD ldb+40(FP), R5
	MOVD k+48(FP), R6
	LSL  $2, R3
	LSL  $2, R5
	MOVD R0, R7
	START(R8, V0, V1, V2, V3)
	START(R9, V4, V5, V6, V7)
	START(R10, V8, V9, V10, V11)
	START(R11, V12, V13, V14, V15)
	START(R12, V16, V17, V18, V19)
	START(R13, V20, V21, V22, V23)

loop:
	VLD1 (R4), [V24.S4, V25.S4, V26.S4, V27.S4]
	ADD  R5, R4
	ROW(R8, V28, V0, V1, V2, V3)
	ROW(R9, V29, V4, V5, V6, V7)
	ROW(R10, V30, V8, V9, V10, V11)
	ROW(R11, V31, V12, V13, V14, V15)
	ROW(R12, V28, V16, V17, V18, V19)
	ROW(R13, V29, V20, V21, V22, V23)
	SUBS $1, R6
	BNE  loop

	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], 64(R0)
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], 64(R0)
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R0)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], 64(R0)
	RET
