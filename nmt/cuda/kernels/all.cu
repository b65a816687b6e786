// Every kernel. `go generate` in the folder above compiles this file to all.ptx.
#include "ptx.cuh"

#include "common.cuh"

#include "activation.cu"
#include "attention.cu"
#include "attention_cached.cu"
#include "attention_mma.cu"
#include "embedding.cu"
#include "epilogue.cu"
#include "loss.cu"
#include "memory.cu"
#include "norm.cu"
#include "recurrent.cu"
#include "topk.cu"
#include "update.cu"
