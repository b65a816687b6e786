// A stand-in for the CUDA driver and cuBLAS, which runs the kernels' source on the processor, for tests.
// It is as strict as it can be: work runs only when the host waits for it, new memory holds NaN, every
// access is checked, and so are the rules of contexts and of capture. It says nothing of speed, nor of
// what NVIDIA's compiler makes of the source. TANDEM_SIMULATED_MIB sets its memory.
#include <cuda.h>

#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "threads.h"

namespace device {
#include "../kernels/all.cu"
}

namespace {

using Work = std::function<void()>;
using Graph = std::vector<Work>;

std::mutex lock;
std::deque<Work> queue;  // the one stream
size_t finished, used;
Graph* captured;
// In a graph, work on the second stream runs as late as it may: when the first waits for it.
std::deque<Work> delayed;
size_t joined;
bool forked;
int streams;
std::map<Address, size_t> blocks;
std::string module;
thread_local bool hasContext;

size_t capacity() { return size_t(getenv("TANDEM_SIMULATED_MIB") ? atol(getenv("TANDEM_SIMULATED_MIB")) : 4096) << 20; }

// Call is a call that needs the context, and that is an error during capture unless it says otherwise.
struct Call : std::lock_guard<std::mutex> {
  explicit Call(bool inCapture = false) : lock_guard(lock) {
    if (!hasContext) fail("the thread has no context");
    if (captured && !inCapture) fail("this call cannot be captured");
  }
};

bool second(const void* stream) { return stream == &delayed; }

CUresult enqueue(Work work, const void* stream = nullptr) {
  if (second(stream) && !forked) fail("the second stream is no part of a capture");
  second(stream) ? delayed.push_back(work) : captured ? captured->push_back(work) : queue.push_back(work);
  return CUDA_SUCCESS;
}

struct Event {
  size_t count;  // of the work before it on its stream
  bool onSecond;
};

CUresult runUpTo(size_t count) {
  for (; finished < count; finished++) queue.front()(), queue.pop_front();
  return CUDA_SUCCESS;
}

char* checked(Address at, size_t size) {
  auto block = blocks.upper_bound(at);
  if (block == blocks.begin() || (--block, at + size > block->first + block->second)) fail("memory is not allocated");
  return reinterpret_cast<char*>(at);
}

CUresult allocate(Address* at, size_t size) {
  Call call;
  if (used + size > capacity()) return CUDA_ERROR_OUT_OF_MEMORY;
  *at = Address(memset(aligned_alloc(256, (size + 255) / 256 * 256), 0xff, size));
  used += blocks[*at] = size;
  return CUDA_SUCCESS;
}

CUresult release(Address at) {
  Call call;
  if (!blocks.count(at) || !queue.empty()) fail("freeing memory that is unknown, or that work may still use");
  used -= blocks[at], blocks.erase(at);
  free(reinterpret_cast<void*>(at));
  return CUDA_SUCCESS;
}

// Kernels loop over what their grid does not cover, so a few blocks do, and are faster. These also give each block a part of a sum.
bool needsGrid(const Kernel* kernel) {
  for (const char* name : {"epilogueGrad", "normWeightGrad", "sumSquares", "penalise"}) {
    if (kernel == &kernels()[name]) return true;
  }
  return false;
}

template <class T, class V>
CUresult give(T* to, V value) {
  *to = (T)value;
  return CUDA_SUCCESS;
}

// Operand is a column-major matrix of cuBLAS.
struct Operand {
  Address at;
  int type, ld;
  bool transposed;

  // rows returns it in row-major order.
  std::vector<float> rows(int height, int width) const {
    int inner = transposed ? width : height, outer = transposed ? height : width;
    if (ld < inner || (type != 0 && type != 14)) fail("cuBLAS refuses an operand");
    checked(at, (size_t(outer - 1) * ld + inner) * (type ? 2 : 4));
    std::vector<float> all(size_t(height) * width);
    for (int i = 0; i < height; i++) {
      for (int j = 0; j < width; j++) all[size_t(i) * width + j] = device::read(address(i, j), type);
    }
    return all;
  }
  Address address(size_t i, size_t j) const { return at + (transposed ? i * ld + j : j * ld + i) * (type ? 2 : 4); }
};

struct Layout { int type, rows, cols, ld; };
struct Description {
  int transA, epilogue;
  Address bias;
};

// product takes the transpose of each operand, whose rows then lie together: out = scale b a + keep c.
int product(const void* stream, int m, int n, int k, float scale, Operand a, Operand b, float keep, Operand c, Operand out, Description then) {
  Call call(true);
  constexpr int NOT_SUPPORTED = 15, RELU = 2, BIAS = 4;
  if (a.type != b.type || c.type != out.type || (out.type && !a.type)) return NOT_SUPPORTED;
  return enqueue([=] {
    std::vector<float> left = b.rows(n, k), right = a.rows(k, m), before = c.rows(n, m), sums(m), bias(m);
    if (then.epilogue & BIAS) bias = Operand{then.bias, out.type, m, true}.rows(1, m);
    checked(out.address(n - 1, m - 1), 1);
    for (size_t j = 0; j < size_t(n); j++) {
      std::fill(sums.begin(), sums.end(), 0.0f);
      for (size_t p = 0; p < size_t(k); p++) {
        float factor = left[j * k + p];
        for (int i = 0; i < m; i++) sums[i] += factor * right[p * m + i];
      }
      for (int i = 0; i < m; i++) {
        float x = scale * sums[i] + (keep ? keep * before[j * m + i] : 0) + bias[i];
        device::write(out.address(j, i), out.type, then.epilogue & RELU && x < 0 ? 0 : x);
      }
    }
  }, stream);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return give(version, 12010); }
CUresult cuDeviceGet(CUdevice* device, int) { return give(device, 0); }
CUresult cuDeviceGetName(char* name, int size, CUdevice) { return snprintf(name, size, "simulator"), CUDA_SUCCESS; }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) { return give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8 : 0); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return give(bytes, capacity()); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return give(context, &lock); }
CUresult cuCtxSetCurrent(CUcontext context) { return give(&hasContext, context); }

CUresult cuModuleLoadData(CUmodule* handle, const void* ptx) {
  Call call;
  module = static_cast<const char*>(ptx), blocks[Address(arguments)] = sizeof arguments;
  return give(handle, &module);
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  return kernels().count(name) ? give(function, &kernels()[name]) : CUDA_ERROR_NOT_FOUND;
}
CUresult cuModuleGetGlobal(CUdeviceptr* at, size_t* size, CUmodule, const char* name) {
  *size = sizeof arguments;
  return module.find(std::string(" .b8 ") + name + "[") != std::string::npos ? give(at, arguments) : CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemAlloc(CUdeviceptr* at, size_t size) { return allocate(at, size); }
CUresult cuMemHostAlloc(void** at, size_t size, unsigned) { return allocate(reinterpret_cast<Address*>(at), size); }
CUresult cuMemFree(CUdeviceptr at) { return release(at); }
CUresult cuMemFreeHost(void* at) { return release(Address(at)); }
CUresult cuMemsetD8Async(CUdeviceptr at, unsigned char value, size_t size, CUstream) {
  Call call;
  return enqueue([=] { memset(checked(at, size), value, size); });
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream) {
  Call call;
  return enqueue([=] { memcpy(checked(to, size), from, size); });
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream) {
  Call call;
  return enqueue([=] { memcpy(to, checked(from, size), size); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) { return give(stream, streams++ % 2 ? &delayed : &queue); }
CUresult cuStreamSynchronize(CUstream) {
  Call call;
  return runUpTo(finished + queue.size());
}
CUresult cuEventCreate(CUevent* event, unsigned) { return give(event, new Event()); }
CUresult cuEventRecord(CUevent event, CUstream stream) {
  Call call(true);
  *reinterpret_cast<Event*>(event) = {second(stream) ? joined + delayed.size() : finished + queue.size(), second(stream)};
  return CUDA_SUCCESS;
}
CUresult cuEventSynchronize(CUevent event) {
  Call call(true);
  return runUpTo(reinterpret_cast<Event*>(event)->count);
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  Call call(true);
  auto [count, onSecond] = *reinterpret_cast<Event*>(event);
  if (!captured || onSecond == second(stream)) fail("a stream may wait only for the other, in a capture");
  for (forked = true; onSecond && joined < count; joined++) captured->push_back(delayed.front()), delayed.pop_front();
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned, unsigned, unsigned, CUstream stream, void** parameters, void**) {
  Call call(true);
  auto kernel = reinterpret_cast<const Kernel*>(function);
  if (!x || !y || y > 65535 || z != 1 || int(threads) != kernel->threads) return CUDA_ERROR_INVALID_VALUE;
  return enqueue([=, place = *static_cast<Address*>(parameters[0])] {
    Block& b = Block::current();
    b.kernel = kernel, b.place = place, b.backwards = !b.backwards;
    gridDim = {needsGrid(kernel) ? x : min(x, 3u), y};
    for (unsigned i = 0, n = gridDim.x * y; i < n; i++) {
      unsigned block = b.backwards ? n - 1 - i : i;
      blockIdx = {block % gridDim.x, block / gridDim.x};
      b.run();
    }
  }, stream);
}

CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) {
  Call call;
  return give(&captured, new Graph);
}
CUresult cuStreamEndCapture(CUstream, CUgraph* graph) {
  Call call(true);
  if (!delayed.empty()) return CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  give(graph, captured), forked = false;
  return give(&captured, nullptr);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long) { return give(exec, new Graph(*reinterpret_cast<Graph*>(graph))); }
CUresult cuGraphDestroy(CUgraph graph) { return delete reinterpret_cast<Graph*>(graph), CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec exec) { return delete reinterpret_cast<Graph*>(exec), CUDA_SUCCESS; }
CUresult cuGraphLaunch(CUgraphExec exec, CUstream) {
  Call call;
  return enqueue([=] {
    for (Work& work : *reinterpret_cast<Graph*>(exec)) work();
  });
}

// A handle holds its stream.
int cublasCreate_v2(void** handle) { return give(handle, new void*()); }
int cublasSetStream_v2(void** handle, void* stream) { return give(handle, stream); }
int cublasSetWorkspace_v2(void*, void*, size_t) { return 0; }
int cublasSetMathMode(void*, int) { return 0; }
int cublasGemmEx(void** handle, int transA, int transB, int m, int n, int k, const float* alpha, Address a, int aType, int lda, Address b, int bType, int ldb,
                 const float* beta, Address c, int cType, int ldc, int, int) {
  Operand out{c, cType, ldc, true};
  return product(*handle, m, n, k, *alpha, {a, aType, lda, !transA}, {b, bType, ldb, !transB}, *beta, out, out, {});
}

int cublasLtMatmulDescCreate(Description** description, int, int) { return give(description, new Description()); }
int cublasLtMatmulDescDestroy(Description* description) { return delete description, 0; }
int cublasLtMatmulDescSetAttribute(Description* d, int attribute, const void* value, size_t size) {
  void* to = attribute == 3 ? &d->transA : attribute == 7 ? &d->epilogue : attribute == 8 ? static_cast<void*>(&d->bias) : nullptr;
  if (!to || size != (attribute == 8 ? 8 : 4)) fail("cuBLASLt refuses an attribute");
  return memcpy(to, value, size), 0;
}
int cublasLtMatrixLayoutCreate(Layout** layout, int type, uint64_t rows, uint64_t cols, int64_t ld) { return give(layout, new Layout{type, int(rows), int(cols), int(ld)}); }
int cublasLtMatrixLayoutDestroy(Layout* layout) { return delete layout, 0; }
int cublasLtMatmulPreferenceCreate(void** preference) { return give(preference, &lock); }
int cublasLtMatmulPreferenceSetAttribute(void*, int, const void*, size_t) { return 0; }
int cublasLtMatmulAlgoGetHeuristic(void*, void*, void*, void*, void*, void*, void*, int, void*, int* found) { return give(found, 1); }
int cublasLtMatmul(void*, Description* d, const float* alpha, Address a, Layout* la, Address b, Layout* lb, const float* beta, Address c, Layout* lc, Address out,
                   Layout* lout, const void*, void*, size_t, void* stream) {
  int m = lout->rows, n = lout->cols, k = lb->rows;
  if ((a | b | c | out | d->bias) % 16 || la->rows != (d->transA ? k : m) || la->cols != (d->transA ? m : k) || lb->cols != n) fail("cuBLASLt refuses its operands");
  return product(stream, m, n, k, *alpha, {a, la->type, la->ld, !d->transA}, {b, lb->type, lb->ld, true}, *beta, {c, lc->type, lc->ld, true},
                 {out, lout->type, lout->ld, true}, *d);
}

}  // extern "C"
