// The two sweeps of a solve, each in one launch over all fronts but the twigs. A block takes a tile of 32 rows of a
// front, for one right-hand side.
//
// The work vectors start with all bits set, each value is written once, and a reader waits until it has changed.
// Blocks draw their tiles in an order in which every value comes from an earlier tile, so one of them can always go on.
#pragma once
#include "front.cuh"

constexpr int SweepWarps = 4;

template <class T> struct Sweep {
  const Tile *tiles;
  T *vectors;       // B and then X, by rows, in the caller's numbering
  T *work;          // for each right-hand side: inv(L) b, x, and the updates of the fronts
  unsigned *ticket; // the last that was drawn
  unsigned *finite; // cleared if an entry of X is not
  long long n, workStride, width, count;
};

__device__ inline bool isUnset(double x) { return __double_as_longlong(x) == -1; }
__device__ inline bool isUnset(float x) { return __float_as_int(x) == -1; }

template <class T> __device__ T await(const T *place) {
  constexpr int Patience = 1 << 26; // tens of seconds: a fault ends in an error, and does not hang the device
  for (int tries = 0; tries < Patience; tries++) {
    T value = *(const volatile T *)place;
    if (!isUnset(value)) return value;
  }
  __trap();
  return 0;
}

template <class T> __device__ void publish(T *place, T value) { *(volatile T *)place = isUnset(value) ? T(INFINITY) : value; }

// deliver publishes an entry of the solution, and stores it at its place in X.
template <class T> __device__ void deliver(const Sweep<T> &s, T *work, long long place, T x) {
  publish(work, x);
  s.vectors[place] = x;
  if (!isfinite(x)) *s.finite = 0;
}

// draw numbers the blocks in the order in which they start.
__device__ inline unsigned draw(unsigned *last) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(last, 1) + 1;
  __syncthreads();
  return ticket;
}

template <class T> struct Task {
  Front f;
  int top, pivots, side; // the tile's first row, how many of its rows are pivots, and the right-hand side
  T *y, *x, *updates;
  const T *panel;

  __device__ Task(const Arrays<T> &a, const Sweep<T> &s) {
    unsigned ticket = draw(s.ticket);
    Tile tile = s.tiles[ticket / (unsigned)s.width];
    f = a.fronts[tile.front], side = ticket % (unsigned)s.width;
    top = tile.index * Warp, pivots = max(0, min(Warp, f.k - top));
    y = s.work + side * s.workStride, x = y + s.n, updates = x + s.n;
    panel = a.panels + f.panel;
  }

  __device__ T at(int row, int column) const { return __ldcs(panel + (long long)column * f.panelStride + row); }

  // loadHead copies the tile's part of its own columns, with reciprocals on the diagonal.
  __device__ void loadHead(T (&head)[Warp][Warp + 1]) const {
    const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp;
    T value[Warp / SweepWarps], diagonal = warp == 0 && lane < pivots ? at(top + lane, top + lane) : 1;
#pragma unroll
    for (int u = 0; u < Warp / SweepWarps; u++) {
      int c = warp + u * SweepWarps;
      value[u] = c < pivots && c < lane && top + lane < f.k + f.m ? at(top + lane, top + c) : 0;
    }
#pragma unroll
    for (int u = 0; u < Warp / SweepWarps; u++)
      if (warp + u * SweepWarps != lane) head[warp + u * SweepWarps][lane] = value[u];
    if (warp == 0) head[lane][lane] = 1 / diagonal;
  }
};

// sumOfChildren returns what a warp's share of the children adds to a lane's row of a tile. Each lane first looks at
// a child of its own, so that those which miss the tile cost little.
template <class T> __device__ T sumOfChildren(const Arrays<T> &a, const Front &f, int top, const T *updates) {
  const int lane = threadIdx.x % Warp;
  T sum = 0;
  for (int first = threadIdx.x / Warp; first < f.children; first += SweepWarps * Warp) {
    long long start = 0;
    int length = 0;
    if (int c = first + SweepWarps * lane; c < f.children) {
      const Front &child = a.fronts[a.children[f.child + c]];
      int above = countBelow(a.rel + child.rel, child.m, top);
      start = child.rel + above;
      if (above < child.m && __ldg(a.rel + start) < top + Warp) length = min(Warp, child.m - above);
    }
    for (unsigned found = __ballot_sync(AllLanes, length > 0); found; found &= found - 1) {
      long long from = __shfl_sync(AllLanes, start, __ffs(found) - 1);
      int i = find(a.rel + from, __shfl_sync(AllLanes, length, __ffs(found) - 1), top + lane);
      if (i >= 0) sum += await(updates + from + i);
    }
  }
  return sum;
}

// forward takes from its rows the children's updates and the columns to their left, which the warps share out.
template <class T> __device__ void forward(const Arrays<T> &a, const Sweep<T> &s) {
  constexpr int Chunk = 16;
  __shared__ T head[Warp][Warp + 1], partial[SweepWarps][Warp];
  const Task<T> task(a, s);
  const Front &f = task.f;
  const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, row = task.top + lane, left = min(f.k, task.top);
  T sum = warp == SweepWarps - 1 && row < f.k ? s.vectors[a.perm[f.first + row] * s.width + task.side] : 0;
  task.loadHead(head);
  sum += sumOfChildren(a, f, task.top, task.updates);
  for (int first = warp * Chunk; first < left; first += SweepWarps * Chunk) {
    T entry[Chunk];
#pragma unroll
    for (int u = 0; u < Chunk; u++) entry[u] = first + u < left && row < f.k + f.m ? task.at(row, first + u) : 0;
    T y = lane < Chunk && first + lane < left ? await(task.y + f.first + first + lane) : 0;
#pragma unroll
    for (int u = 0; u < Chunk; u++) sum -= entry[u] * __shfl_sync(AllLanes, y, u);
  }
  partial[warp][lane] = sum;
  __syncthreads();
  if (warp > 0) return;
  for (int w = 1; w < SweepWarps; w++) sum += partial[w][lane];
  const T reciprocal = head[lane][lane];
#pragma unroll 8
  for (int c = 0; c < task.pivots; c++) {
    T entry = head[c][lane], y = __shfl_sync(AllLanes, sum * reciprocal, c);
    if (lane > c) sum -= entry * y;
  }
  if (row < f.k) publish(task.y + f.first + row, sum * reciprocal);
  else if (row < f.k + f.m) publish(task.updates + f.rel + row - f.k, sum);
}

// backward takes from its pivots the rows below them, from the last up: that is the order in which they are solved.
template <class T> __device__ void backward(const Arrays<T> &a, const Sweep<T> &s) {
  constexpr int Columns = Warp / SweepWarps, Rows = 2;
  __shared__ T head[Warp][Warp + 1], total[Warp];
  const Task<T> task(a, s);
  const Front &f = task.f;
  const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, size = f.k + f.m, below = task.top + task.pivots;
  const int pivot = f.first + task.top + lane;
  const bool solves = warp == 0 && lane < task.pivots;
  const long long place = solves ? a.perm[pivot] * s.width + task.side : 0;
  T x = solves ? task.y[pivot] : 0, sum[Columns] = {};
  task.loadHead(head);
  if (warp * Columns < task.pivots) {
    for (int first = (size - 1) / Warp * Warp; first + Warp > below; first -= Rows * Warp) {
      T entry[Rows][Columns];
      int known[Rows];
#pragma unroll
      for (int r = 0; r < Rows; r++) {
        int row = first - r * Warp + lane;
        bool inside = row >= below && row < size;
        known[r] = !inside ? -1 : row < f.k ? f.first + row : __ldg(a.columns + f.rel + row - f.k);
#pragma unroll
        for (int u = 0; u < Columns; u++)
          entry[r][u] = inside && warp * Columns + u < task.pivots ? task.at(row, task.top + warp * Columns + u) : 0;
      }
#pragma unroll
      for (int r = 0; r < Rows; r++) {
        T value = known[r] >= 0 ? await(task.x + known[r]) : 0;
#pragma unroll
        for (int u = 0; u < Columns; u++) sum[u] += entry[r][u] * value;
      }
    }
    // Each exchange halves the columns that a lane sums, until four lanes share one.
#pragma unroll
    for (int half = Columns / 2, distance = Warp / 2; half > 0; half /= 2, distance /= 2)
#pragma unroll
      for (int u = 0; u < half; u++) {
        bool upper = lane & distance;
        sum[u] = (upper ? sum[u + half] : sum[u]) + __shfl_xor_sync(AllLanes, upper ? sum[u] : sum[u + half], distance);
      }
    sum[0] += __shfl_xor_sync(AllLanes, sum[0], 2);
    sum[0] += __shfl_xor_sync(AllLanes, sum[0], 1);
    if (lane % 4 == 0) total[warp * Columns + lane / 4] = sum[0];
  }
  __syncthreads();
  if (warp > 0) return;
  if (solves) x -= total[lane];
  const T reciprocal = head[lane][lane];
#pragma unroll 8
  for (int r = task.pivots - 1; r > 0; r--) {
    T entry = head[lane][r], known = __shfl_sync(AllLanes, x * reciprocal, r);
    if (lane < r) x -= entry * known;
  }
  if (solves) deliver(s, task.x + pivot, place, x * reciprocal);
}
