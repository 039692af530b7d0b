// A step tries a window of up to 32 rows and columns of a front's queue. Every block factors the window's head by
// complete pivoting (Bunch and Parlett, 1971), so that doubtful pivots come last and no block waits for another. A thread
// then solves for one row, and tests it. The last block to arrive accepts the pivots before the first that failed.
#pragma once
#include "square.cuh"
#include "tile.cuh"

constexpr int StepWarps = 4;

template <class T> struct Head {
  T entries[Warp][Warp + 1]; // by columns; a pivot's row and column stay as they were at its turn
  T weights[Warp][Warp], inverse[Warp], coupling[Warp];
  int window[2][Warp], pivots[2][Warp]; // of each side: the places in the front, and the pivots' places in the window
  unsigned best[2][StepWarps];

  // across returns the entry of a place in the window, in the column of pivot c or, for side 1, in its row.
  __device__ T across(int side, int place, int c) const { return side == 0 ? entries[pivots[1][c]][place] : entries[place][pivots[0][c]]; }
  __device__ bool isSecond(int c) const { return c > 0 && !isZero(coupling[c - 1]); }

  // divide returns entry c of a row times inv(D).
  template <class Row> __device__ T divide(const Factor<T> &a, int c, Row row) const {
    T x = row(c) * inverse[c];
    if (c + 1 < Warp && !isZero(coupling[c])) addProduct(x, row(c + 1), a.mirror(coupling[c]));
    if (isSecond(c)) addProduct(x, row(c - 1), coupling[c - 1]);
    return x;
  }
};

// claim ranks an entry as a pivot, with its place in the low bits. The diagonal counts twice.
template <class T> __device__ unsigned claim(T x, int i, int j) { return (rankOf(x) + (i == j ? 1 << 20 : 0)) & ~1023u | (1023 - j * Warp - i); }

// factorHead returns the number of pivots that it has taken.
template <class T> __device__ int factorHead(const Square<T> &s, Head<T> &h, int width) {
  constexpr int Columns = Warp / StepWarps;
  const auto &a = s.a;
  const int i = threadIdx.x % Warp, warp = threadIdx.x / Warp;
  unsigned rows = AllLanes >> (Warp - width), columns = rows, best = 0;
  T own[Columns];
#pragma unroll
  for (int u = 0; u < Columns; u++) {
    const int j = warp + u * StepWarps;
    own[u] = i < width && j < width ? s.at(h.window[0][i], h.window[1][j]) : T(0);
  }
#pragma unroll
  for (int u = 0; u < Columns; u++) {
    const int j = warp + u * StepWarps;
    h.entries[j][i] = own[u];
    if (i < width && j < width) best = max(best, claim(own[u], i, j));
  }
  int taken = 0;
  for (int turn = 0; taken < width; turn ^= 1) {
    h.best[turn][warp] = warpMax(best);
    __syncthreads();
    best = 1023 - (max(max(h.best[turn][0], h.best[turn][1]), max(h.best[turn][2], h.best[turn][3])) & 1023);
    const int p = a.signs ? taken : best / Warp, r = a.signs ? taken : best % Warp;
    const bool paired = a.isSymmetric() && p != r;
    T pivot = h.entries[p][r], first, second = 0, inverse, coupling = 0, next = 0;
    if (!paired) pivot = a.onDiagonal(pivot);
    if (a.signs) pivot = a.signedPivot(s.labels(0)[h.window[0][p]], pivot);
    else if (!isFinite(pivot) || sizeOf(pivot) < Negligible) break;
    if (paired) {
      const Pair<T> d(a, a.onDiagonal(h.entries[p][p]), pivot, a.onDiagonal(h.entries[r][r]));
      if (!d.isSound) break;
      inverse = d.first, coupling = d.coupling, next = d.second;
      first = h.entries[p][i] * inverse + h.entries[r][i] * a.mirror(coupling), second = h.entries[p][i] * coupling + h.entries[r][i] * next;
      rows = columns &= ~(1u << p | 1u << r);
    } else {
      inverse = reciprocalOf(pivot), first = h.entries[p][i] * inverse;
      rows &= ~(1u << r), columns &= ~(1u << p);
    }
    if (threadIdx.x == 0) {
      h.pivots[0][taken] = paired ? p : r, h.pivots[1][taken] = p, h.inverse[taken] = inverse, h.coupling[taken] = coupling;
      if (paired) h.pivots[0][taken + 1] = h.pivots[1][taken + 1] = r, h.inverse[taken + 1] = next;
    }
    taken += paired ? 2 : 1, best = 0;
#pragma unroll
    for (int u = 0; u < Columns; u++) {
      const int j = warp + u * StepWarps;
      addProduct(own[u], -first, a.isSymmetric() ? a.mirror(h.entries[p][j]) : h.entries[j][r]);
    }
    if (paired)
#pragma unroll
      for (int u = 0; u < Columns; u++) addProduct(own[u], -second, a.mirror(h.entries[r][warp + u * StepWarps]));
#pragma unroll
    for (int u = 0; u < Columns; u++)
      if (const int j = warp + u * StepWarps; rows >> i & columns >> j & 1) h.entries[j][i] = own[u], best = max(best, claim(own[u], i, j));
  }
  __syncthreads();
  return taken;
}

// accept is one warp's. It makes pivots of so many of the head's, and sends the rest of the window to the next pass.
template <class T> __device__ void accept(const Square<T> &s, const Head<T> &h, const Job &job, int passed) {
  Progress &progress = s.progress();
  const int lane = threadIdx.x, taken = progress.taken, left = job.column == 0 ? 0 : progress.left;
  if (lane < passed) s.inverse()[taken + lane] = h.inverse[lane], s.coupling()[taken + lane] = h.coupling[lane];
  for (int side = 0; side < s.a.sides(); side++) {
    unsigned rest = AllLanes >> (Warp - job.width);
    for (int c = 0; c < passed; c++) rest &= ~(1u << h.pivots[side][c]);
    if (lane < passed) s.alive(side)[s.order(side)[taken + lane] = h.window[side][h.pivots[side][lane]]] = 0;
    if (rest >> lane & 1) s.queue(side)[left + __popc(rest & ((1u << lane) - 1))] = h.window[side][lane];
  }
  __syncwarp();
  if (lane == 0) progress = {s.a.taken[job.front] = taken + passed, taken, left + job.width - passed, Warp, 0};
}

template <class T> __device__ void step(const Factor<T> &a, const Job *jobs, int count) {
  __shared__ Head<T> h;
  const Job job = jobOf(jobs, count);
  const Square<T> s(a, job.front);
  const auto &f = s.f;
  const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, taken = s.progress().taken;
  const int blocks = (f.size + blockDim.x - 1) / blockDim.x, side = job.block / blocks, i = job.block % blocks * blockDim.x + threadIdx.x;
  if (job.column == 0 && f.summed - taken != job.depth) return a.stop();
  const bool alive = s.isAlive(side, i);
  if (warp < 2) h.window[warp][lane] = lane < job.width ? s.queue(warp)[job.column + lane] : -1;
  if (warp == 2) h.coupling[lane] = 0;
  __syncthreads();
  const int pivots = factorHead(s, h, job.width), other = a.isSymmetric() ? 0 : 1 - side;

  for (int c = warp; c < pivots; c += StepWarps) {
    const bool below = c < lane && lane < pivots && (lane > c + 1 || isZero(h.coupling[c]));
    h.weights[c][lane] = below ? -a.mirror(h.divide(a, c, [&](int e) { return h.across(other, h.pivots[other][lane], e); })) : T(0);
  }
  // A row of the window has its entries already, up to its own pivot.
  int place = -1, end = alive ? pivots : 0;
  for (int c = 0; c < job.width; c++)
    if (h.window[side][c] == i) place = c;
  if (place >= 0)
    for (int c = 0; c < pivots; c++)
      if (h.pivots[side][c] == place) end = h.isSecond(c) ? c - 1 : c;
  T x[Warp];
#pragma unroll
  for (int c = 0; c < Warp; c++) {
    const int j = c < end ? h.window[1 - side][h.pivots[1 - side][c]] : 0;
    x[c] = c < end ? s.at(side == 0 ? i : j, side == 0 ? j : i) : T(0);
  }
  __syncthreads();
#pragma unroll
  for (int c = 0; c < Warp; c++) {
    if (c >= pivots) break;
#pragma unroll
    for (int j = c + 1; j < Warp; j++) addProduct(x[j], x[c], h.weights[c][j]);
  }
  if (place >= 0)
#pragma unroll
    for (int c = 0; c < Warp; c++)
      if (c < end) x[c] = h.across(side, place, c);
  int failed = Warp;
  T *lower = s.lower(taken) + i, *upper = s.upper(taken) + i;
#pragma unroll
  for (int c = 0; c < Warp; c++, lower += f.size, upper += f.size) {
    if (c >= end) break;
    if (side == 0) {
      const T l = *lower = h.divide(a, c, [&](int e) { return x[e % Warp]; });
      if (!a.signs && !isWithin(l, a.limit)) failed = min(failed, c);
    }
    if (side == 1 || a.isSymmetric()) *upper = a.mirror(x[c]);
  }

  if (failed < Warp) atomicMin(&s.progress().failed, failed), __threadfence();
  __syncthreads();
  if (warp > 0) return;
  __threadfence();
  if (shuffle(lane == 0 ? atomicAdd(&s.progress().arrived, 1) : 0, 0) + 1 < a.sides() * blocks) return;
  __threadfence();
  const int passed = min(pivots, *(volatile int *)&s.progress().failed);
  accept(s, h, job, h.isSecond(passed) ? passed - 1 : passed);
}

// update takes the latest step's pivots from the fully summed rows and columns that are left. In LU, the tiles right of
// those columns follow the job.depth that hold them.
template <class T> __device__ void update(const Factor<T> &a, const Job *jobs, int count) {
  const Job job = jobOf(jobs, count);
  const Square<T> s(a, job.front);
  const auto &f = s.f;
  const int spanned = (f.summed + TileSide - 1) / TileSide * TileSide, own = threadIdx.x % TileSide;
  Region r = job.block < job.depth ? Region(f.size, a.isSymmetric() ? f.summed : min(spanned, f.size), a.isSymmetric(), job.block)
                                   : Region(f.summed, f.size, false, job.block - job.depth);
  if (job.block >= job.depth) r.side += spanned;
  if (r.top >= spanned) r.columns = f.summed;
  const int earlier = s.progress().earlier, depth = s.progress().taken - earlier;
  const bool hasRow = s.isAlive(0, r.top + own), hasColumn = r.side + own < r.columns && s.isAlive(1, r.side + own);
  if (depth == 0 || !__syncthreads_or(hasRow) || !__syncthreads_or(hasColumn)) return;
  updateTile(r, depth, Operand<T>{s.lower(earlier) + r.top + own, f.size, 0, hasRow ? depth : 0}, Operand<T>{s.upper(earlier) + r.side + own, f.size, 0, hasColumn ? depth : 0},
             [&](int i, int j) { return s.column(j)[i]; }, [&](int i, int j, T x) { if (min(i, j) < f.summed) s.column(j)[i] = x; });
}
