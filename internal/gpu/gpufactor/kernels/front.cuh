// What the kernels share: the records of package rounds, field for field, and the arrays of one factor.
#pragma once

constexpr int Warp = 32;
constexpr unsigned AllLanes = ~0u;

struct Front {
  long long panel, update, rel;
  int first, k, m, panelStride, updateStride, child, children, unused;
};

struct Job { int front, block, column, width, depth; };
struct Tile { int front, index; };
struct Entry { unsigned source, place; };

template <class T> struct Arrays {
  const Front *fronts;
  const int *children, *rel, *columns, *perm;
  const unsigned *entryStart;
  const Entry *entries;
  const T *values;
  T *panels, *updates, *pivots;
  unsigned *readers; // for each front, the blocks that have read the head of the current step
  unsigned *failed;  // the least pivot that was not positive
};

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

__device__ inline double inverseRoot(double x) { return rsqrt(x); }
__device__ inline float inverseRoot(float x) { return 1 / sqrtf(x); }

// keepPivot records a pivot. A bad one spoils only later pivots, so the least of them is the same in any schedule.
template <class T> __device__ void keepPivot(const Arrays<T> &a, int number, T pivot) {
  a.pivots[number] = pivot;
  if (!(pivot > 0 && isfinite(pivot))) atomicMin(a.failed, (unsigned)number);
}
