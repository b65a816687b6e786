//go:build !purego

#include "textflag.h"

// func prefetch(data *byte, nodes *[batchSize]uint32, lanes []lane, mask uint32, stride, last uint64)
TEXT ·prefetch(SB), NOSPLIT, $0-64
	MOVD  data+0(FP), R0
	MOVD  nodes+8(FP), R1
	MOVD  lanes_base+16(FP), R2
	MOVD  lanes_len+24(FP), R3
	MOVWU mask+40(FP), R4
	MOVD  stride+48(FP), R5
	MOVD  last+56(FP), R6

loop:
	MOVBU.P 1(R2), R7
	MOVWU   (R1)(R7<<2), R7
	AND     R4, R7
	MUL     R5, R7
	ADD     R7>>3, R0, R7
	PRFM    (R7), PLDL1KEEP
	ADD     R6, R7
	PRFM    (R7), PLDL1KEEP
	SUBS    $1, R3
	BNE     loop
	RET
