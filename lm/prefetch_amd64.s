//go:build !purego

#include "textflag.h"

// func prefetch(data *byte, nodes *[batchSize]uint32, lanes []lane, mask uint32, stride, last uint64)
TEXT ·prefetch(SB), NOSPLIT, $0-64
	MOVQ data+0(FP), DI
	MOVQ nodes+8(FP), BX
	MOVQ lanes_base+16(FP), SI
	MOVQ lanes_len+24(FP), CX
	MOVL mask+40(FP), R8
	MOVQ stride+48(FP), R9
	MOVQ last+56(FP), DX
	ADDQ DI, DX

loop:
	MOVBLZX    (SI), AX
	MOVL       (BX)(AX*4), AX
	ANDL       R8, AX
	IMULQ      R9, AX
	SHRQ       $3, AX
	PREFETCHT0 (DI)(AX*1)
	PREFETCHT0 (DX)(AX*1)
	INCQ       SI
	DECQ       CX
	JNZ        loop
	RET
