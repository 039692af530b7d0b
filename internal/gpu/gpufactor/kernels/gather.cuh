// The kernels that fill a front that will be pivoted, and those that empty it.
#pragma once
#include "square.cuh"
#include "tile.cuh"

constexpr int FlatSize = 96; // levels.flatSize

// enlist readies a fully summed row and its column. The inherited ones have failed before, and are tried last.
template <class T> __device__ void enlist(const Square<T> &s, int j) {
  const auto &f = s.f;
  if (j == 0) s.progress() = {0, 0, 0, Warp, 0};
  for (int side = 0; side < s.a.sides(); side++) {
    s.alive(side)[j] = 1, s.queue(side)[(j + f.summed - f.inherited) % f.summed] = j;
    if (j >= f.inherited) s.labels(side)[j] = f.own + j - f.inherited;
  }
}

// inherit takes the label of a row that a child has delayed.
template <class T> __device__ void inherit(const Square<T> &s, const PivotedFront<T> &child, int i) {
  for (int side = 0; side < s.a.sides(); side++) s.labels(side)[child.offset + i] = child.labels[2 * side * child.summed + child.k + i];
}

// addEntry adds an entry of A that belongs to one of the front's own pivots. LU works on the transpose.
template <class T> __device__ void addEntry(const Square<T> &s, int pivot, Entry e) {
  const int power = s.a.powers[e.source], i = s.f.inherited + (e.place >> 9), j = s.f.inherited + pivot;
  const bool mirrored = e.place & 256;
  const T x = eachPart(s.a.values[e.source], [=](auto part) { return ldexp(part, power); });
  if (s.a.isSymmetric()) s.column(j)[i] += mirrored ? x : s.a.mirror(x);
  else (mirrored ? s.column(i)[j] : s.column(j)[i]) += x;
}

// assembleFlat is one block's whole assembly of a small front.
template <class T> __device__ void assembleFlat(const Square<T> &s) {
  constexpr int InFlight = 4;
  const auto &a = s.a;
  const auto &f = s.f;
  for (int e = threadIdx.x; e < f.size * f.size; e += blockDim.x) f.square[e] = 0;
  for (int j = threadIdx.x; j < f.summed; j += blockDim.x) enlist(s, j);
  for (int c = 0; c < f.children; c++) {
    const auto child = a.childOf(f, c);
    for (int i = threadIdx.x; i < child.delayed(); i += blockDim.x) inherit(s, child, i);
    __syncthreads();
    for (int first = threadIdx.x; first < child.m * child.m; first += InFlight * blockDim.x) {
      T value[InFlight], *target[InFlight];
#pragma unroll
      for (int u = 0; u < InFlight; u++) {
        const int e = first + u * blockDim.x, j = e / child.m, i = e - j * child.m;
        const bool inside = j < child.m && (j <= i || !a.isSymmetric());
        target[u] = inside ? s.column(a.placeOf(f, child, j)) + a.placeOf(f, child, i) : nullptr;
        value[u] = inside ? readOnce(a.updateColumn(child, j) + i) + *target[u] : T(0);
      }
#pragma unroll
      for (int u = 0; u < InFlight; u++)
        if (target[u]) *target[u] = value[u];
    }
  }
  __syncthreads();
  for (long long p = (long long)a.entryStart[f.own] + threadIdx.x; p < a.entryStart[f.own + f.summed - f.inherited]; p += blockDim.x)
    addEntry(s, (a.entries[p].place - f.own) & 255, a.entries[p]);
}

// In a larger front one warp owns a column, and adds the children's in their order. Its lanes search 32 children at a time.
template <class T> __device__ void assemble(const Factor<T> &a, const Job *jobs, int count) {
  const Job job = jobOf(jobs, count);
  const Square<T> s(a, job.front);
  const auto &f = s.f;
  if (f.size <= FlatSize) return assembleFlat(s);
  const int lane = threadIdx.x % Warp, j = (job.block * blockDim.x + threadIdx.x) / Warp;
  if (j >= f.size) return;
  if (j < f.summed && lane == 0) enlist(s, j);
  T *column = s.column(j);
  for (int i = (a.isSymmetric() ? j : 0) + lane; i < f.size; i += Warp) column[i] = 0;
  for (int c = 0; c < f.children; c += Warp) {
    int from = -1;
    if (c + lane < f.children) {
      const auto &child = a.childOf(f, c + lane);
      if (j >= child.offset && j < child.offset + child.delayed()) inherit(s, child, from = j - child.offset);
      else if (j >= f.inherited && (from = find(a.rel + child.rel, child.size - child.summed, j - f.inherited)) >= 0) from += child.delayed();
    }
    for (unsigned found = __ballot_sync(AllLanes, from >= 0); found; found &= found - 1) {
      const auto &child = a.childOf(f, c + __ffs(found) - 1);
      const int own = shuffle(from, __ffs(found) - 1), top = a.isSymmetric() ? own : 0, delayed = child.delayed();
      const T *source = a.updateColumn(child, own);
      __syncwarp();
      for (int i = top + lane; i < delayed; i += Warp) column[child.offset + i] += source[i];
      addColumn(column + f.inherited, source + delayed, a.rel + child.rel, max(0, top - delayed), child.m - delayed);
    }
  }
}

// scatter then adds A's entries, which in LU lie in other warps' columns.
template <class T> __device__ void scatter(const Factor<T> &a, const Job *jobs, int count) {
  const Job job = jobOf(jobs, count);
  const Square<T> s(a, job.front);
  const int j = (job.block * blockDim.x + threadIdx.x) / Warp;
  if (j >= s.f.summed - s.f.inherited) return;
  for (long long p = (long long)a.entryStart[s.f.own + j] + threadIdx.x % Warp; p < a.entryStart[s.f.own + j + 1]; p += Warp) addEntry(s, j, a.entries[p]);
}

// storeColumn keeps column c of a side's triangle in the order of the pivots, and all that is known of that row.
template <class T> __device__ void storeColumn(const Square<T> &s, int side, int c) {
  const auto &a = s.a;
  const auto &f = s.f;
  const int lane = threadIdx.x % Warp;
  if (lane == 0) {
    const int origin = s.order(side)[c], label = s.labels(side)[origin];
    f.labels[2 * side * f.summed + c] = label, f.labels[(2 * side + 1) * f.summed + c] = origin;
    if (c < f.k) a.pivots[side * a.n + f.first + c] = a.perm[label];
    if (c < f.k && side == 0) a.inverse[f.first + c] = s.inverse()[c], a.coupling[f.first + c] = s.coupling()[c];
  }
  if (c >= f.k) return;
  const T *source = side == 0 ? s.lower(c) : s.upper(c), inverse = s.inverse()[c];
  const int first = isZero(s.coupling()[c]) ? c + 1 : c + 2;
  T *target = f.panel + ((long long)side * f.k + c) * f.size;
#pragma unroll 4
  for (int i = c + 1 + lane; i < f.size; i += Warp) {
    const T x = i < first ? T(0) : readOnly(source + s.origin(side, i));
    target[i] = side == 0 ? x : x * inverse;
  }
}

// finishFlat stores a small front's part of the factor, and forms its update. A delayed row already has what the steps took from it.
template <class T> __device__ void finishFlat(const Factor<T> &a, const Job *jobs, int) {
  const Square<T> s(a, jobs[blockIdx.x].front);
  const auto &f = s.f;
  const int earlier = s.progress().earlier;
  for (int c = threadIdx.x / Warp; c < a.sides() * f.summed; c += blockDim.x / Warp) storeColumn(s, c / f.summed, c % f.summed);
  // The columns of a triangle are folded in pairs, so that no thread is idle.
  const int rows = a.isSymmetric() ? f.m | 1 : f.m, extra = rows - f.m, count = a.isSymmetric() ? f.m * (f.m + 1) / 2 : f.m * f.m;
  for (int e = threadIdx.x; e < count; e += blockDim.x) {
    int j = e / rows, i = e - j * rows;
    if (a.isSymmetric() && (i -= extra) < j) i = f.m - 1 - i - extra, j = f.m - j - extra;
    const int row = s.origin(0, f.k + i), column = s.origin(1, f.k + j), first = min(row, column) < f.summed ? earlier : 0;
    const T *l = s.lower(first) + row, *u = s.upper(first) + column;
    T x = s.at(row, column);
#pragma unroll 4
    for (int c = first; c < f.k; c++, l += f.size, u += f.size) addProduct(x, -readOnly(l), readOnly(u));
    a.updateColumn(f, j)[i] = x;
  }
}

// finish is finishFlat for any front. Its job.width blocks share the factor, and the first job.depth of them form the update.
template <class T> __device__ void finish(const Factor<T> &a, const Job *jobs, int count) {
  const Job job = jobOf(jobs, count);
  const Square<T> s(a, job.front);
  const auto &f = s.f;
  const int warps = blockDim.x / Warp;
  for (int c = job.block * warps + threadIdx.x / Warp; c < a.sides() * f.summed; c += job.width * warps) storeColumn(s, c / f.summed, c % f.summed);
  if (job.block >= job.depth) return;

  __shared__ int origins[2][TileSide];
  const Region r(f.m, f.m, a.isSymmetric(), job.block);
  const int own = threadIdx.x % TileSide, side = threadIdx.x / TileSide, earlier = s.progress().earlier;
  origins[side][own] = s.origin(side, f.k + (side == 0 ? r.top : r.side) + own);
  __syncthreads();
  auto operand = [&](const T *columns, int i) { return Operand<T>{columns + i, f.size, i < f.summed ? earlier : 0, i < f.size ? f.k : 0}; };
  updateTile(r, f.k, operand(s.lower(0), origins[0][own]), operand(s.upper(0), origins[1][own]),
             [&](int i, int j) { return s.at(origins[0][i - r.top], origins[1][j - r.side]); }, [&](int i, int j, T x) { a.updateColumn(f, j)[i] = x; });
}
