// The kernels that fill a front that will be pivoted, and those that empty it.
#pragma once
#include "square.cuh"
#include "tile.cuh"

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
  for (int side = 0; side < s.a.sides(); side++) s.labels(side)[child.offset + i] = readFresh(child.labels + 2 * side * child.summed + child.k + i);
}

// addEntry adds an entry of A that belongs to one of the front's own pivots. LU works on the transpose.
template <class T> __device__ void addEntry(const Square<T> &s, int pivot, Entry e) {
  const int power = s.a.powers[e.source], i = s.f.inherited + (e.place >> 9), j = s.f.inherited + pivot;
  const bool mirrored = e.place & 256;
  const T x = eachPart(s.a.values[e.source], [=](auto part) { return ldexp(part, power); });
  if (s.a.isSymmetric()) s.column(j)[i] += mirrored ? x : s.a.mirror(x);
  else (mirrored ? s.column(i)[j] : s.column(j)[i]) += x;
}

// One warp owns a column, and adds the children's in their order. Its lanes search 32 children at a time.
template <class T> __device__ void assemble(const Factor<T> &a, const Job *jobs, int count) {
  const Job job = jobOf(jobs, count);
  const Square<T> s(a, job.front);
  const auto &f = s.f;
  const int lane = threadIdx.x % Warp, j = (job.block * blockDim.x + threadIdx.x) / Warp;
  if (j >= f.size) return;
  if (j < f.summed && lane == 0) enlist(s, j);
  T *column = s.column(j);
  for (int i = (a.isSymmetric() ? j : 0) + lane; i < f.size; i += Warp) column[i] = 0;
  for (int c = 0; c < f.children; c += Warp) {
    int from = -1;
    if (c + lane < f.children) {
      const auto child = a.childOf(f, c + lane);
      if (j >= child.offset && j < child.offset + child.delayed()) inherit(s, child, from = j - child.offset);
      else if (j >= f.inherited && (from = find(a.rel + child.rel, child.size - child.summed, j - f.inherited)) >= 0) from += child.delayed();
    }
    for (unsigned found = __ballot_sync(AllLanes, from >= 0); found; found &= found - 1) {
      const auto child = a.childOf(f, c + __ffs(found) - 1);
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

// storeRow keeps all that is known of a fully summed row, or in LU of a column after those. They count in the order of the pivots.
template <class T> __device__ void storeRow(const Square<T> &s, int number) {
  const auto &a = s.a;
  const auto &f = s.f;
  const int side = number >= f.summed, c = number - side * f.summed, origin = s.order(side)[c], label = s.labels(side)[origin];
  f.labels[2 * side * f.summed + c] = label, f.labels[(2 * side + 1) * f.summed + c] = origin;
  if (c < f.k) a.pivots[side * a.n + f.first + c] = a.perm[label];
  if (c < f.k && side == 0) a.inverse[f.first + c] = s.inverse()[c], a.coupling[f.first + c] = s.coupling()[c];
}

// storeColumn is a warp's. It keeps a column of the lower triangle, or in LU one of the other after those.
template <class T, class Read> __device__ void storeColumn(const Square<T> &s, int number, Read read) {
  const auto &f = s.f;
  const int side = number >= f.k, c = number - side * f.k, first = isZero(s.coupling()[c]) ? c + 1 : c + 2;
  const T *source = side == 0 ? s.lower(c) : s.upper(c), inverse = s.inverse()[c];
  T *target = f.panel + (long long)number * f.size;
#pragma unroll 4
  for (int i = c + 1 + threadIdx.x % Warp; i < f.size; i += Warp) {
    const T x = i < first ? T(0) : read(source + s.origin(side, i));
    target[i] = side == 0 ? x : x * inverse;
  }
}

// finish stores a front's part of the factor, which its job.width blocks share. The first job.depth of them form the update.
// A delayed row already has what the steps took from it.
template <class T> __device__ void finish(const Factor<T> &a, const Job *jobs, int count) {
  const Job job = jobOf(jobs, count);
  const Square<T> s(a, job.front);
  const auto &f = s.f;
  const int warps = blockDim.x / Warp, last = job.width - 1 - job.block; // the last blocks have the least of the update
  for (int c = last * blockDim.x + threadIdx.x; c < a.sides() * f.summed; c += job.width * blockDim.x) storeRow(s, c);
  for (int c = last * warps + threadIdx.x / Warp; c < a.sides() * f.k; c += job.width * warps) storeColumn(s, c, [](const T *x) { return readOnly(x); });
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

// judge counts the zero pivots of the whole factor, and finds the extreme sizes of inv(D).
template <class T> __device__ void judge(const Factor<T> &a, const Job *, int) {
  unsigned long long least = ~0ull, most = 0;
  for (long long p = (long long)blockIdx.x * blockDim.x + threadIdx.x; p < a.n; p += gridDim.x * blockDim.x) {
    const T inverse = a.inverse[p], coupling = a.coupling[p];
    least = min(least, bitsOf(inverse)), most = max(most, max(bitsOf(inverse), bitsOf(coupling)));
    if (isZero(inverse) && isZero(coupling) && (p == 0 || isZero(a.coupling[p - 1]))) atomicAdd(&a.status->zeros, 1);
  }
  for (int mask = 1; mask < Warp; mask *= 2) least = min(least, shuffleXor(least, mask)), most = max(most, shuffleXor(most, mask));
  if (threadIdx.x % Warp == 0) atomicMin(&a.status->least, least), atomicMax(&a.status->most, most);
}
