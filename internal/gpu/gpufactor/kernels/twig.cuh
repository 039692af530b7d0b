// The sweeps over twigs: subtrees of fronts that are one tile and have few children. They are most of the fronts and
// little of the factor, so a warp takes each, with a lane for each row. They wait for values as in sweep.cuh.
#pragma once
#include "sweep.cuh"

constexpr int TwigWarps = 8, Line = 128;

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
    for (int e = row * (Line / sizeof(T)); e < f.k * a.strideOf(f); e += Warp * (Line / sizeof(T))) asm("prefetch.global.L1 [%0];" ::"l"(panel + e));
    reciprocal = !A::Pivoted && row < f.k ? reciprocalOf(panel[row * a.strideOf(f) + row]) : T(1);
  }
};

template <class A, class T> __device__ void forwardTwigs(const A &a, const Sweep<T> &s) {
  const Twig<A, T> t(a, s, false);
  if (!t.exists) return;
  const auto &f = t.f;
  const long long slot = s.links.slotOf(a, f, t.row);
  const Inbox inbox(a, s.links, f, t.front, t.row);
  T sum = t.row < f.k ? a.given(f, t.row, s.vectors + t.side, s.width) : T(0);
  sum += inbox.sum(t.updates, 0, 1);
#pragma unroll 4
  for (int c = 0; c < f.k; c++) {
    bool below = c < t.row && t.row < f.k + f.m;
    T entry = below ? readOnly(t.panel + c * a.strideOf(f) + t.row) : T(0), y = shuffle(overDiagonal<A>(sum, t.reciprocal), c);
    if (below) sum -= entry * y;
  }
  if (t.row < f.k) publish(t.y + f.first + t.row, overDiagonal<A>(sum, t.reciprocal));
  else if (t.row < f.k + f.m) publish(t.updates + slot, sum);
}

template <class A, class T> __device__ void backwardTwigs(const A &a, const Sweep<T> &s) {
  const Twig<A, T> t(a, s, true);
  if (!t.exists) return;
  const auto &f = t.f;
  const Unknown<A, T> unknown(a, s, f, t.row, t.side);
  T x = t.row < f.k ? a.divided(t.y, f.first + t.row) : T(0);
  if (f.k <= t.row && t.row < f.k + f.m) x = await(t.x + a.unknownOf(f, t.row));
#pragma unroll 4
  for (int r = f.k + f.m - 1; r > 0; r--) {
    bool above = t.row < min(r, f.k);
    T entry = above ? readOnly(t.panel + t.row * a.strideOf(f) + r) : T(0), known = shuffle(overDiagonal<A>(x, t.reciprocal), r);
    if (above) x -= entry * known;
  }
  if (t.row < f.k) unknown.deliver(a, s, t.x, overDiagonal<A>(x, t.reciprocal));
}
