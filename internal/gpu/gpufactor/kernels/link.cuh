// The links of a forward sweep. A front sends each row of its update to a slot of the work vector, and the slots of one
// row of its parent lie side by side, in the order of the children. So a sweep searches for nothing.
#pragma once
#include "batch.cuh"

struct Links {
  long long *slots;  // by the rows of all updates
  long long *starts; // a count of the slots that are given out; then, for each front, where those of its rows start and end

  template <class A, class F> __device__ long long *startsOf(const A &a, const F &f, int front) const { return starts + 1 + f.first + a.vectorOf(f) + front; }
  template <class A, class F> __device__ long long slotOf(const A &a, const F &f, int row) const {
    return f.k <= row && row < f.k + f.m ? __ldg(slots + a.vectorOf(f) + row - f.k) : 0;
  }
};

// link gives each front to a block. The starts are zero before it.
template <class A, class S> __device__ void link(const A &a, const S &s) {
  const auto f = a.fronts[blockIdx.x];
  if (f.children == 0) return;
  long long *const start = s.links.startsOf(a, f, blockIdx.x);
  auto eachRow = [&](auto visit) {
    for (int c = 0; c < f.children; c++) {
      const auto child = a.childOf(f, c);
      __syncthreads();
      for (int i = threadIdx.x; i < child.m; i += blockDim.x) visit(s.links.slots[a.vectorOf(child) + i], start[1 + a.placeOf(f, child, i)]);
    }
  };
  eachRow([](long long &, long long &count) { count++; });

  // Each count becomes the start of its row, and moves on to the start of the next as the slots are given out.
  __shared__ long long sums[Warp], base;
  const int size = f.k + f.m, share = (size + Warp - 1) / Warp, lo = min(size, int(threadIdx.x) * share), hi = min(size, lo + share);
  __syncthreads();
  if (threadIdx.x < Warp) {
    long long next = 0;
    for (int i = lo; i < hi; i++) next += start[1 + i];
    sums[threadIdx.x] = next, next = 0;
    __syncwarp();
    for (int lane = 0; lane < threadIdx.x; lane++) next += sums[lane];
    if (threadIdx.x == Warp - 1) start[0] = base = atomicAdd((unsigned long long *)s.links.starts, next + sums[Warp - 1]);
    __syncwarp();
    next += base;
    for (int i = lo; i < hi; i++) next += start[1 + i], start[1 + i] = next - start[1 + i];
  }
  eachRow([](long long &slot, long long &next) { slot = next++; });
}
