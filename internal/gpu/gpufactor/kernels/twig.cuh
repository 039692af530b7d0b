// The sweeps over twigs: subtrees of fronts that have one tile of pivots, few rows and few children. They are most of the
// fronts and little of the factor, so a warp takes each, with a lane for each row of a tile. They wait as in sweep.cuh.
#pragma once
#include "sweep.cuh"

constexpr int TwigWarps = 8, TwigTiles = 2, TwigColumns = 4, Line = 128;

template <class A, class T> struct Twig {
  typename A::Record f;
  int front, row, side;
  bool exists;
  T *y, *x, *updates, reciprocal;
  const T *panel;

  __device__ Twig(const A &a, const Sweep<T> &s, bool reversed) {
    unsigned number = draw(s.ticket) * TwigWarps + threadIdx.x / Warp, index = number / (unsigned)s.width;
    if (!(exists = index < s.count)) return;
    f = a.fronts[front = s.tiles[reversed ? s.count - 1 - index : index].front];
    row = threadIdx.x % Warp, side = number % (unsigned)s.width;
    y = s.work + side * s.workStride, x = y + s.n, updates = x + s.n;
    panel = a.panelOf(f);
    for (int e = row * (Line / sizeof(T)); e < f.k * a.strideOf(f); e += Warp * (Line / sizeof(T))) asm("prefetch.global.L2 [%0];" ::"l"(panel + e));
    reciprocal = !A::Pivoted && row < f.k ? reciprocalOf(panel[row * a.strideOf(f) + row]) : T(1);
  }

  // load takes a few columns from under the diagonal.
  __device__ void load(T (&entry)[TwigTiles][TwigColumns], int first) const {
#pragma unroll
    for (int r = 0; r < TwigTiles; r++)
#pragma unroll
      for (int u = 0; u < TwigColumns; u++) {
        const int i = row + r * Warp, c = first + u;
        entry[r][u] = c < f.k && c < i && i < f.k + f.m ? readOnce(panel + c * A::strideOf(f) + i) : T(0);
      }
  }
};

template <class A, class T> __device__ void forwardTwigs(const A &a, const Sweep<T> &s) {
  const Twig<A, T> t(a, s, false);
  if (!t.exists) return;
  const auto &f = t.f;
  T sum[TwigTiles] = {}, entry[TwigTiles][TwigColumns];
  Inbox inbox[TwigTiles];
  long long slot[TwigTiles];
  t.load(entry, 0);
#pragma unroll
  for (int r = 0; r < TwigTiles; r++) slot[r] = s.links.slotOf(a, f, t.row + r * Warp), inbox[r] = {a, s.links, f, t.front, t.row + r * Warp};
  if (t.row < f.k) sum[0] = a.given(f, t.row, s.vectors + t.side, s.width);
#pragma unroll
  for (int r = 0; r < TwigTiles; r++) sum[r] += inbox[r].sum(t.updates, 0, 1);
  for (int first = 0; first < f.k; first += TwigColumns) {
    if (first > 0) t.load(entry, first);
#pragma unroll
    for (int u = 0; u < TwigColumns; u++) {
      const T y = shuffle(overDiagonal<A>(sum[0], t.reciprocal), first + u);
#pragma unroll
      for (int r = 0; r < TwigTiles; r++) addProduct(sum[r], -entry[r][u], y);
    }
  }
#pragma unroll
  for (int r = 0; r < TwigTiles; r++)
    if (const int row = t.row + r * Warp; f.k <= row && row < f.k + f.m) publish(t.updates + slot[r], sum[r]);
  if (t.row < f.k) publish(t.y + f.first + t.row, overDiagonal<A>(sum[0], t.reciprocal));
}

template <class A, class T> __device__ void backwardTwigs(const A &a, const Sweep<T> &s) {
  const Twig<A, T> t(a, s, true);
  if (!t.exists || t.f.k == 0) return;
  const auto &f = t.f;
  const int last = (f.k - 1) / TwigColumns * TwigColumns;
  T x[TwigTiles], entry[TwigTiles][TwigColumns];
  const T *known[TwigTiles];
  t.load(entry, last);
#pragma unroll
  for (int r = 0; r < TwigTiles; r++) {
    const int row = t.row + r * Warp;
    known[r] = f.k <= row && row < f.k + f.m ? t.x + a.unknownOf(f, row) : nullptr;
  }
  const T y = t.row < f.k ? a.divided(t.y, f.first + t.row) : T(0);
  const Unknown<A, T> unknown(a, s, f, t.row, t.side);
  await(x, known);
  for (int first = last; first >= 0; first -= TwigColumns) {
    if (first < last) t.load(entry, first);
#pragma unroll
    for (int u = TwigColumns - 1; u >= 0; u--) {
      if (first + u >= f.k) continue;
      T sum = 0;
#pragma unroll
      for (int r = TwigTiles - 1; r >= 0; r--) addProduct(sum, entry[r][u], x[r]);
      for (int mask = 1; mask < Warp; mask *= 2) sum += shuffleXor(sum, mask);
      if (t.row == first + u) x[0] = overDiagonal<A>(y - sum, t.reciprocal);
    }
  }
  if (t.row < f.k) unknown.deliver(a, s, t.x, x[0]);
}
