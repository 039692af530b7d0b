// What all methods' kernels share: jobs, and the sums of columns.
#pragma once
#include "scalar.cuh"

struct Job { int front, block, column, width, depth; };
struct Tile { int front, index; };
struct Entry { unsigned source, place; };

// Patience is the tries of a wait, tens of seconds: a fault ends in an error, and does not hang the device.
constexpr int Patience = 1 << 26;

// draw numbers the blocks in the order in which they start, so that none waits for one that cannot. The counter starts and
// ends with all bits set.
__device__ inline unsigned draw(unsigned *last) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0 && (ticket = atomicAdd(last, 1) + 1) == gridDim.x - 1) *last = ~0u;
  __syncthreads();
  return ticket;
}

// countBelow returns how many entries of an ascending list are less than a value.
__device__ inline int countBelow(const int *list, int length, int value) {
  int lo = 0;
  for (int hi = length; lo < hi;) {
    int middle = (lo + hi) / 2;
    if (__ldg(list + middle) < value) lo = middle + 1; else hi = middle;
  }
  return lo;
}

// find returns the index of a value in an ascending list, or -1.
__device__ inline int find(const int *list, int length, int value) {
  int i = countBelow(list, length, value);
  return i < length && __ldg(list + i) == value ? i : -1;
}

// jobOf returns the job that this block is part of, with block set to the block's number within it.
__device__ inline Job jobOf(const Job *jobs, int count) {
  int lo = 0;
  for (int hi = count; hi - lo > 1;) {
    int middle = (lo + hi) / 2;
    if (jobs[middle].block <= (int)blockIdx.x) lo = middle; else hi = middle;
  }
  Job job = jobs[lo];
  job.block = blockIdx.x - job.block;
  return job;
}

template <class T> __device__ void addColumn(T *column, const T *source, const int *rel, int from, int end) {
  constexpr int InFlight = 4;
  for (int first = from + threadIdx.x % Warp; first < end; first += InFlight * Warp) {
    T value[InFlight];
    int row[InFlight];
#pragma unroll
    for (int u = 0; u < InFlight; u++) {
      int i = first + u * Warp;
      row[u] = i < end ? __ldg(rel + i) : -1;
      value[u] = i < end ? readOnce(source + i) : T(0);
    }
#pragma unroll
    for (int u = 0; u < InFlight; u++)
      if (row[u] >= 0) value[u] += column[row[u]];
#pragma unroll
    for (int u = 0; u < InFlight; u++)
      if (row[u] >= 0) column[row[u]] = value[u];
  }
}
