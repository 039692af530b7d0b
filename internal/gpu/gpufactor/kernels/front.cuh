// What Cholesky's kernels share: the records of package rounds, field for field, and the arrays of one factor.
#pragma once
#include "batch.cuh"

struct Front {
  long long panel, update, rel;
  int first, k, m, panelStride, updateStride, child, children, unused;
};

template <class T> struct Arrays {
  const Front *fronts;
  const int *children, *rel, *columns, *perm;
  const unsigned *entryStart;
  const Entry *entries;
  const T *values;
  T *panels, *updates, *pivots;
  unsigned *readers; // for each front, the blocks that have read the head of the current step
  unsigned *failed;  // the least pivot that was not positive

  // The factor as sweep.cuh sees it.
  using Record = Front;
  static constexpr bool Pivoted = false;
  __device__ const Front &childOf(const Front &f, int c) const { return fronts[children[f.child + c]]; }
  __device__ const T *panelOf(const Front &f) const { return panels + f.panel; }
  __device__ static int strideOf(const Front &f) { return f.panelStride; }
  __device__ static long long vectorOf(const Front &f) { return f.rel; }
  __device__ static int originOf(const Front &, int row) { return row; }
  __device__ int placeOf(const Front &, const Front &child, int i) const { return __ldg(rel + child.rel + i); }
  __device__ int unknownOf(const Front &f, int row) const { return row < f.k ? f.first + row : __ldg(columns + f.rel + row - f.k); }
  __device__ T given(const Front &f, int row, const T *b, long long stride) const { return b[perm[f.first + row] * stride]; }
  __device__ static T divided(const T *y, int pivot) { return y[pivot]; }
  __device__ static int callerOf(int row) { return row; }
  __device__ static double weightOf(int) { return 1; }
  __device__ static T solved(T x, double) { return x; }
};

__device__ inline double inverseRoot(double x) { return rsqrt(x); }
__device__ inline float inverseRoot(float x) { return 1 / sqrtf(x); }

// keepPivot records a pivot. A bad one spoils only later pivots, so the least of them is the same in any schedule.
template <class T> __device__ void keepPivot(const Arrays<T> &a, int number, T pivot) {
  a.pivots[number] = pivot;
  if (!(pivot > 0 && isfinite(pivot))) atomicMin(a.failed, (unsigned)number);
}
