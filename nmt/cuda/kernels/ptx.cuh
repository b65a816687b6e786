// What only a GPU has. The simulator brings its own of each.
#pragma once
#include "args.h"

#ifdef __CUDACC__

#define INLINE __forceinline__
#define OUTLINE __noinline__
#define WITHIN(condition)

// A kernel's one parameter is the place of its arguments here. So a CUDA graph holds no address or
// size of theirs, and serves every batch.
extern "C" {
__constant__ __align__(16) char arguments[ARGUMENT_BYTES];
}

#define KERNEL(name, Args, threads)                                              \
  INLINE void name##Body(const Args& a);                                         \
  extern "C" __global__ void __launch_bounds__(threads) name(Address place) {    \
    name##Body(*reinterpret_cast<const Args*>(arguments + unsigned(place)));     \
  }                                                                              \
  INLINE void name##Body(const Args& a)

template <class T>
INLINE T* pointer(Address at) {
  return static_cast<T*>(__cvta_global_to_generic(at));
}

// pack rounds two numbers to bf16.
INLINE unsigned pack(float low, float high) {
  unsigned both;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
  return both;
}

// mma is a warp's c [16 x 8] += a [16 x 16] b [16 x 8]. With g = lane / 4 and t = lane % 4, a lane has
// columns 2t and 2t+1 of a's rows g and g+8, then the same 8 columns further on; rows 2t and 2t+1 of
// b's column g, then the same 8 rows further down; and columns 2t and 2t+1 of c's rows g and g+8.
INLINE void mma(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// transpose turns a warp's [8 x 8] matrix of bf16, of which a lane has columns 2t and 2t+1 of row g.
INLINE unsigned transpose(unsigned pair) {
  unsigned turned;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(turned) : "r"(pair));
  return turned;
}

#endif
