// The sweeps over twigs: subtrees of fronts that are one tile and have few children. They are most of the fronts and
// little of the factor, so a warp takes each, with a lane for each row. They wait for values as in sweep.cuh.
#pragma once
#include "sweep.cuh"

constexpr int TwigWarps = 8;

template <class T> struct Twig {
  Front f;
  int row, side;
  bool exists;
  T *y, *x, *updates, reciprocal;
  const T *panel;

  __device__ Twig(const Arrays<T> &a, const Sweep<T> &s, bool reversed) {
    unsigned number = draw(s.ticket) * TwigWarps + threadIdx.x / Warp, index = number / (unsigned)s.width;
    if (!(exists = index < s.count)) return;
    f = a.fronts[s.tiles[reversed ? s.count - 1 - index : index].front];
    row = threadIdx.x % Warp, side = number % (unsigned)s.width;
    y = s.work + side * s.workStride, x = y + s.n, updates = x + s.n;
    panel = a.panels + f.panel;
    reciprocal = row < f.k ? 1 / panel[row * f.panelStride + row] : 1;
  }
};

template <class T> __device__ void forwardTwigs(const Arrays<T> &a, const Sweep<T> &s) {
  const Twig<T> t(a, s, false);
  if (!t.exists) return;
  const Front &f = t.f;
  T sum = t.row < f.k ? s.vectors[a.perm[f.first + t.row] * s.width + t.side] : 0;
  for (int c = 0; c < f.children; c++) {
    const Front &child = a.fronts[a.children[f.child + c]];
    int i = find(a.rel + child.rel, child.m, t.row);
    if (i >= 0) sum += await(t.updates + child.rel + i);
  }
#pragma unroll 4
  for (int c = 0; c < f.k; c++) {
    bool below = c < t.row && t.row < f.k + f.m;
    T entry = below ? __ldg(t.panel + c * f.panelStride + t.row) : 0, y = __shfl_sync(AllLanes, sum * t.reciprocal, c);
    if (below) sum -= entry * y;
  }
  if (t.row < f.k) publish(t.y + f.first + t.row, sum * t.reciprocal);
  else if (t.row < f.k + f.m) publish(t.updates + f.rel + t.row - f.k, sum);
}

template <class T> __device__ void backwardTwigs(const Arrays<T> &a, const Sweep<T> &s) {
  const Twig<T> t(a, s, true);
  if (!t.exists) return;
  const Front &f = t.f;
  const long long place = t.row < f.k ? a.perm[f.first + t.row] * s.width + t.side : 0;
  T x = t.row < f.k ? t.y[f.first + t.row] : 0;
  if (f.k <= t.row && t.row < f.k + f.m) x = await(t.x + a.columns[f.rel + t.row - f.k]);
#pragma unroll 4
  for (int r = f.k + f.m - 1; r > 0; r--) {
    bool above = t.row < min(r, f.k);
    T entry = above ? __ldg(t.panel + t.row * f.panelStride + r) : 0, known = __shfl_sync(AllLanes, x * t.reciprocal, r);
    if (above) x -= entry * known;
  }
  if (t.row < f.k) deliver(s, t.x + f.first + t.row, place, x * t.reciprocal);
}
