// The threads of a block, as coroutines that take turns between barriers, with what kernels use of CUDA C.
// x86-64 only.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "../args.h"

[[noreturn]] inline void fail(const char* what, const char* detail = "") {
  fprintf(stderr, "simulated GPU: %s %s\n", what, detail);
  abort();
}

// jump saves the registers that a call keeps, and its stack pointer in *from. It goes on where `to` was saved.
extern "C" void jump(void** from, void* to);
asm(".text\n.hidden jump\njump: push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; pop %rax; jmp *%rax");

struct Index { unsigned x, y; };
inline Index threadIdx, blockIdx, gridDim;
alignas(16) inline char arguments[ARGUMENT_BYTES];

struct Kernel {
  void (*body)(Address place);
  int threads;
};
inline std::map<std::string, Kernel>& kernels() {
  static std::map<std::string, Kernel> all;
  return all;
}

// Block runs a warp until all its lanes wait for the whole block or have ended, and only then the next warp.
// Launches go through warps and lanes forwards and backwards by turns, so a missing barrier gives wrong results.
struct Block {
  enum State { RUNNING, IN_WARP, IN_BLOCK, ENDED };
  static constexpr int STACK = (32 << 10) + 192;  // not a power of two, for the processor's cache
  alignas(64) char stacks[THREADS][STACK];
  void *saved[THREADS], *scheduler;
  State states[THREADS];
  const Kernel* kernel;
  Address place;
  bool backwards;
  unsigned exchanged[2][THREADS][6], turns[THREADS];  // of warp-wide instructions
  int votes[2], barriers;

  static Block& current() {
    static Block block;
    return block;
  }
  static void wait(State state) {
    Block& b = current();
    b.states[threadIdx.x] = state;
    jump(&b.saved[threadIdx.x], b.scheduler);
  }
  static void begin() {
    current().kernel->body(current().place);
    wait(ENDED);
  }
  State runWarp(int first) {
    for (;;) {
      for (int i = 0; i < 32; i++) {
        threadIdx.x = first + (backwards ? 31 - i : i);
        jump(&scheduler, saved[threadIdx.x]);
      }
      if (std::count(states + first, states + first + 32, states[first]) < 32) fail("the lanes of a warp diverge at a barrier or a shuffle");
      if (states[first] != IN_WARP) return states[first];
    }
  }
  void run() {
    for (int t = 0; t < kernel->threads; t++) {
      void** top = reinterpret_cast<void**>(stacks[t] + STACK);
      top[-2] = reinterpret_cast<void*>(begin), saved[t] = top - 8, turns[t] = 0;
    }
    for (int warps = kernel->threads / 32, ended = 0; !ended; barriers++) {
      for (int w = 0; w < warps; w++) ended += runWarp(32 * (backwards ? warps - 1 - w : w)) == ENDED;
      if (ended % warps) fail("some warps end while others wait at a barrier");
      votes[(barriers + 1) % 2] = 0;
    }
    votes[0] = votes[1] = 0;
  }
};

// Exchange shows each lane the words that the others of its warp gave.
struct Exchange {
  unsigned (*lanes)[6];
  int lane = threadIdx.x % 32;
  Exchange(std::initializer_list<unsigned> words) {
    Block& b = Block::current();
    lanes = b.exchanged[b.turns[threadIdx.x]++ % 2] + threadIdx.x - lane;
    std::copy(words.begin(), words.end(), lanes[lane]);
    Block::wait(Block::IN_WARP);
  }
  // half is one of the two bf16 in a lane's word.
  unsigned half(int of, int word, int which) const { return lanes[of][word] >> 16 * which & 0xffff; }
};

#define INLINE inline
#define OUTLINE
#define WITHIN(condition) ((condition) ? void() : fail("an access is out of bounds:", #condition))
#define __shared__ static
#define KERNEL(name, Args, threads)                                                                                                 \
  inline void name##Body(const Args& a);                                                                                            \
  const Kernel name##Kernel = kernels()[#name] = {[](Address place) { name##Body(*reinterpret_cast<Args*>(arguments + place)); }, threads}; \
  inline void name##Body(const Args& a)

struct alignas(16) uint4 { unsigned x, y, z, w; };
struct alignas(8) float2 { float x, y; };
using std::max, std::min;

template <class T>
T* pointer(Address at) {
  if (at % alignof(T)) fail("an address is misaligned");
  return reinterpret_cast<T*>(at);
}

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
#define __expf(x) expf(x)
inline float __fdividef(float x, float y) { return x / y; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline float __ldcg(const float* p) { return *p; }
inline void __threadfence() {}
inline unsigned atomicAdd(unsigned* p, unsigned n) { return (*p += n) - n; }
inline unsigned atomicInc(unsigned* p, unsigned limit) {
  unsigned old = *p;
  *p = old >= limit ? 0 : old + 1;
  return old;
}

inline void __syncthreads() { Block::wait(Block::IN_BLOCK); }
inline int __syncthreads_or(int vote) {
  int& votes = Block::current().votes[Block::current().barriers % 2];
  votes |= vote;
  __syncthreads();
  return votes;
}
inline float __shfl_xor_sync(unsigned, float x, int bit) {
  Exchange e{__float_as_uint(x)};
  return __uint_as_float(e.lanes[e.lane ^ bit][0]);
}
inline unsigned __ballot_sync(unsigned, bool vote) {
  Exchange e{vote};
  unsigned votes = 0;
  for (int i = 0; i < 32; i++) votes |= e.lanes[i][0] << i;
  return votes;
}

inline unsigned narrow(float x) {
  unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
inline float widen(unsigned half) { return __uint_as_float(half << 16); }
inline unsigned pack(float low, float high) { return narrow(low) | narrow(high) << 16; }

// These two follow the fragment layouts of the PTX manual, sections "mma.m16n8k16" and "movmatrix".
inline void mma(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  Exchange e{a[0], a[1], a[2], a[3], b0, b1};
  for (int i = 0; i < 4; i++) {
    int row = e.lane / 4 + i / 2 * 8, col = e.lane % 4 * 2 + i % 2;
    for (int k = 0; k < 16; k++) c[i] += widen(e.half(row % 8 * 4 + k % 8 / 2, row / 8 + k / 8 * 2, k % 2)) * widen(e.half(col * 4 + k % 8 / 2, 4 + k / 8, k % 2));
  }
}
inline unsigned transpose(unsigned pair) {
  Exchange e{pair};
  int col = e.lane / 4, row = e.lane % 4 * 2;
  return e.half(row * 4 + col / 2, 0, col % 2) | e.half((row + 1) * 4 + col / 2, 0, col % 2) << 16;
}
