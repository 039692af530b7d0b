// A small front is assembled, searched and stored by one block, with its square in shared memory. Fronts of one launch may
// be each other's children: a block waits for those from number job.column on, which have drawn earlier tickets.
#pragma once
#include "gather.cuh"
#include "search.cuh"

// A Spot is an entry of an update. The columns of a triangle are folded in pairs, so that no number is left out.
struct Spot {
  int i, j;

  __device__ static int count(bool symmetric, int m) { return symmetric ? m * (m + 1) / 2 : m * m; }
  __device__ Spot(bool symmetric, int m, int number) {
    const int rows = symmetric ? m | 1 : m, extra = rows - m;
    j = number / rows, i = number - j * rows;
    if (symmetric && (i -= extra) < j) i = m - 1 - i - extra, j = m - j - extra;
  }
};

// awaitFront reports whether the front is done, and else that the launch has halted.
template <class T> __device__ bool awaitFront(const Factor<T> &a, int front) {
  for (int tries = 0; *(volatile unsigned *)(a.done + front) != a.epoch; tries++) {
    if (a.halt() <= a.serial) return false;
    if (tries == Patience) __trap();
  }
  __threadfence();
  return true;
}

template <class T> __device__ PivotedFront<T> fromLane(const PivotedFront<T> &own, int lane) {
  PivotedFront<T> f = {};
  f.update = (T *)shuffle((long long)own.update, lane), f.labels = (int *)shuffle((long long)own.labels, lane), f.rel = shuffle(own.rel, lane);
  f.summed = shuffle(own.summed, lane), f.k = shuffle(own.k, lane), f.m = shuffle(own.m, lane), f.offset = shuffle(own.offset, lane);
  return f;
}

template <class T> __device__ void addChild(const Square<T> &s, const PivotedFront<T> &child) {
  constexpr int InFlight = 4;
  const auto &a = s.a;
  const int count = Spot::count(a.isSymmetric(), child.m);
  for (int first = threadIdx.x; first < count; first += InFlight * blockDim.x) {
    T value[InFlight];
    int place[InFlight];
#pragma unroll
    for (int u = 0; u < InFlight; u++)
      if (first + u * blockDim.x < count) {
        const Spot at(a.isSymmetric(), child.m, first + u * blockDim.x);
        value[u] = readFresh(a.updateColumn(child, at.j) + at.i), place[u] = a.placeOf(s.f, child, at.j) * s.f.size + a.placeOf(s.f, child, at.i);
      }
#pragma unroll
    for (int u = 0; u < InFlight; u++)
      if (first + u * blockDim.x < count) s.f.square[place[u]] += value[u];
  }
  for (int i = threadIdx.x; i < child.delayed(); i += blockDim.x) inherit(s, child, i);
}

// assembleWhole reports whether all children have come. The lanes of each warp look at 32 of them at a time.
template <class T> __device__ bool assembleWhole(const Square<T> &s, int firstAwaited) {
  const auto &a = s.a;
  const auto &f = s.f;
  const int lane = threadIdx.x % Warp;
  const long long from = a.entryStart[f.own], to = a.entryStart[f.own + f.summed - f.inherited];
  for (int e = threadIdx.x; e < f.size * f.size; e += blockDim.x) f.square[e] = 0;
  for (int j = threadIdx.x; j < f.summed; j += blockDim.x) enlist(s, j);
  __syncthreads();
  for (long long p = from + threadIdx.x; p < to; p += blockDim.x) addEntry(s, (a.entries[p].place - f.own) & 255, a.entries[p]);
  for (int first = 0; first < f.children; first += Warp) {
    const int c = min(first + lane, f.children - 1), front = a.children[f.child + c].front;
    const auto own = a.childOf(f, c);
    if (__syncthreads_or(threadIdx.x < Warp && front >= firstAwaited && !awaitFront(a, front))) return false;
    for (int next = 0; next < min(Warp, f.children - first); next++) {
      addChild(s, fromLane(own, next));
      __syncthreads();
    }
  }
  __syncthreads();
  return true;
}

template <class T> __device__ void whole(const Factor<T> &a, const Job *jobs, int) {
  extern __shared__ double2 shared[];
  const Job job = jobs[draw(&a.status->ticket)];
  Square<T> s(a, job.front);
  s.f.square = reinterpret_cast<T *>(shared);
  const auto &f = s.f;
  if (!assembleWhole(s, job.column) || !isAsPlanned(s, job.front, Search<T>(s).run(f.summed, false))) return;
  __syncthreads();

  for (int c = threadIdx.x; c < a.sides() * f.summed; c += blockDim.x) storeRow(s, c);
  for (int e = threadIdx.x; e < Spot::count(a.isSymmetric(), f.m); e += blockDim.x) {
    const Spot at(a.isSymmetric(), f.m, e);
    const int row = s.origin(0, f.k + at.i), column = s.origin(1, f.k + at.j);
    const T *l = s.lower(0) + row, *u = s.upper(0) + column;
    T x = s.at(row, column);
#pragma unroll 4
    for (int c = 0; c < f.k; c++, l += f.size, u += f.size) addProduct(x, -*l, *u);
    a.updateColumn(f, at.j)[at.i] = x;
  }
  __syncthreads();
  if (threadIdx.x == 0) __threadfence(), *(volatile unsigned *)(a.done + job.front) = a.epoch;
  for (int c = threadIdx.x / Warp; c < a.sides() * f.k; c += blockDim.x / Warp) storeColumn(s, c, [](const T *x) { return *x; });
}
