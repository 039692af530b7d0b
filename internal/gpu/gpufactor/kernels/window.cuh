// A step tries a window of up to 32 rows and columns of a front's queue. Every block factors the window's head by
// complete pivoting (Bunch and Parlett, 1971), so that doubtful pivots come last and no block waits for another. A thread
// then solves for one row, and tests it. The last block to arrive accepts the pivots before the first that failed.
#pragma once
#include "square.cuh"
#include "tile.cuh"

constexpr int StepWarps = 4, Stage = 16;

template <int N> struct Constant { static constexpr int value = N; };

// A block has few warps, each alone on its scheduler, so the time is in the length of the code between two barriers.
// That is why the forms are told apart when it is compiled, and zeros stand in for branches.
template <class T> struct Head {
  T entries[Warp][Warp + 1]; // by columns; a pivot's row and column stay as they were at its turn
  T weights[Warp + 1][Warp], inverse[Warp + 1], couplings[Warp + 2];
  int window[2][Warp], pivots[2][Warp + 1]; // of each side: the places in the front, and the pivots' places in the window
  int crossed[Warp];                        // the pivots' places in the front, on the other side than the block's
  alignas(16) unsigned best[2][StepWarps];

  __device__ T &coupling(int c) { return couplings[c + 1]; }
  __device__ T coupling(int c) const { return couplings[c + 1]; }
  __device__ bool isSecond(int c) const { return !isZero(coupling(c - 1)); }

  // across returns the entry of a place in the window, in the column of pivot c or, for side 1, in its row.
  __device__ T across(int side, int place, int c) const { return side == 0 ? entries[pivots[1][c]][place] : entries[place][pivots[0][c]]; }

  // divide returns entry c of a row times inv(D), given that and its neighbours.
  template <bool Symmetric> __device__ T divide(const Factor<T> &a, int c, T before, T own, T after) const {
    T x = own * inverse[c];
    if (Symmetric) addProduct(x, after, a.mirror(coupling(c))), addProduct(x, before, coupling(c - 1));
    return x;
  }
  template <bool Symmetric> __device__ T divide(const Factor<T> &a, int side, int place, int c) const {
    return divide<Symmetric>(a, c, across(side, place, max(c - 1, 0)), across(side, place, c), across(side, place, c + 1));
  }
};

// factorHead returns the number of pivots that it has taken. An entry's claim is its rank, in which the diagonal counts
// twice, with its place in the low bits.
template <bool Symmetric, bool Signed, class T> __device__ int factorHead(const Square<T> &s, Head<T> &h, int width) {
  constexpr int Columns = Warp / StepWarps;
  const auto &a = s.a;
  const int i = threadIdx.x % Warp, warp = threadIdx.x / Warp;
  unsigned rows = AllLanes >> (Warp - width), columns = rows, best = 0, tag[Columns];
  T own[Columns];
#pragma unroll
  for (int u = 0; u < Columns; u++) {
    const int j = warp + u * StepWarps;
    own[u] = i < width && j < width ? s.at(h.window[0][i], h.window[1][j]) : T(0);
    tag[u] = (i == j ? 1 << 20 : 0) + 1023 - j * Warp - i;
  }
  auto publish = [&](unsigned stored) {
    const unsigned open = rows >> i & 1 ? columns >> warp : 0;
    best = 0;
#pragma unroll
    for (int u = 0; u < Columns; u++) {
      const bool isOpen = open >> u * StepWarps & 1;
      if (isOpen || stored) h.entries[warp + u * StepWarps][i] = own[u];
      if (!Signed) best = max(best, isOpen ? (rankOf(own[u]) & ~1023u) + tag[u] : 0);
    }
  };
  publish(true);
  int taken = 0;
  for (int turn = 0; taken < width; turn ^= 1) {
    if (!Signed) h.best[turn][warp] = warpMax(best);
    __syncthreads();
    const uint4 claims = *reinterpret_cast<uint4 *>(h.best[turn]);
    best = ~max(max(claims.x, claims.y), max(claims.z, claims.w)) & 1023;
    const int p = Signed ? taken : best / Warp, r = Signed ? taken : best % Warp;
    T pivot = h.entries[p][r], first = h.entries[p][i], row[Columns];
#pragma unroll
    for (int u = 0; u < Columns; u++) row[u] = Symmetric ? a.mirror(h.entries[p][warp + u * StepWarps]) : h.entries[warp + u * StepWarps][r];
    if (Symmetric && p != r) {
      const Pair<T> d(a, a.onDiagonal(h.entries[p][p]), pivot, a.onDiagonal(h.entries[r][r]));
      if (!isOrdinary(pivot) || !d.isSound) break;
      const T other = h.entries[r][i], second = first * d.coupling + other * d.second;
      first = first * d.first + other * a.mirror(d.coupling);
#pragma unroll
      for (int u = 0; u < Columns; u++) addProduct(own[u], -second, a.mirror(h.entries[r][warp + u * StepWarps]));
      h.pivots[0][taken] = h.pivots[1][taken] = p, h.inverse[taken] = d.first, h.coupling(taken) = d.coupling;
      taken++, h.pivots[0][taken] = h.pivots[1][taken] = r, h.inverse[taken] = d.second;
    } else {
      if (Symmetric) pivot = a.onDiagonal(pivot);
      if (Signed) pivot = a.signedPivot(s.labels(0)[h.window[0][p]], pivot);
      const T inverse = Signed ? reciprocalOf(pivot) : quickReciprocalOf(pivot);
      if (!Signed && !isOrdinary(pivot)) break;
      first = first * inverse, h.pivots[0][taken] = r, h.pivots[1][taken] = p, h.inverse[taken] = inverse;
    }
    taken++, rows &= ~(1u << r), columns &= ~(1u << p);
    if (Symmetric) rows = columns &= rows;
#pragma unroll
    for (int u = 0; u < Columns; u++) addProduct(own[u], -first, row[u]);
    publish(false);
  }
  __syncthreads();
  return taken;
}

// accept is one warp's. It makes pivots of so many of the head's, and sends the rest of the window to the next pass.
template <class T> __device__ void accept(const Square<T> &s, const Head<T> &h, const Job &job, int passed) {
  Progress &progress = s.progress();
  const int lane = threadIdx.x, taken = progress.taken, left = job.column == 0 ? 0 : progress.left;
  if (lane < passed) s.inverse()[taken + lane] = h.inverse[lane], s.coupling()[taken + lane] = h.coupling(lane);
  for (int side = 0; side < s.a.sides(); side++) {
    unsigned rest = AllLanes >> (Warp - job.width);
    for (int c = 0; c < passed; c++) rest &= ~(1u << h.pivots[side][c]);
    if (lane < passed) s.alive(side)[s.order(side)[taken + lane] = h.window[side][h.pivots[side][lane]]] = 0;
    if (rest >> lane & 1) s.queue(side)[left + __popc(rest & ((1u << lane) - 1))] = h.window[side][lane];
  }
  __syncwarp();
  if (lane == 0) progress = {s.a.taken[job.front] = taken + passed, taken, left + job.width - passed, Warp, 0};
}

// solveRows returns the first pivot that one of the thread's rows fails.
template <bool Symmetric, class T> __device__ int solveRows(const Square<T> &s, Head<T> &h, int width, int taken, int side, int i) {
  const auto &a = s.a;
  const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, other = Symmetric ? 0 : 1 - side;
  bool solves = s.isAlive(side, i);
  for (int c = 0; c < Warp; c++) solves &= h.window[side][c] != i;
  const int pivots = Symmetric && a.signs ? factorHead<true, true>(s, h, width) : factorHead<Symmetric, false>(s, h, width);

  // The window's rows have their entries already, up to their own pivots. The first block stores them.
  const int place = lane < pivots ? h.pivots[side][lane] : -1, start = h.isSecond(lane) ? lane - 1 : lane;
  int failed = Warp, end = pivots;
#pragma unroll
  for (int c = 0; c < Warp; c++) end = shuffle(place, c) == lane ? c : end;
  if (const int first = shuffle(start, end); end < pivots) end = first;
  if (lane >= width || i >= blockDim.x) end = 0;
  if (warp == 0) h.crossed[lane] = h.window[1 - side][h.pivots[1 - side][lane]];
  T *const lower = s.lower(taken), *const upper = s.upper(taken);
  const long long stride = s.f.size;
  auto store = [&](long long at, int c, T x, T l) {
    if (side == 0) lower[at] = l, failed = a.signs || isWithin(l, a.limit) ? failed : min(failed, c);
    if (side == 1 || Symmetric) upper[at] = a.mirror(x);
  };
#pragma unroll 4
  for (int c = warp; c < Warp; c += StepWarps) {
    const T weight = h.template divide<Symmetric>(a, other, h.pivots[other][lane], c), l = h.template divide<Symmetric>(a, side, lane, c);
    h.weights[c][lane] = c < start && lane < pivots ? -a.mirror(weight) : T(0);
    if (c < end) store(c * stride + h.window[side][lane], c, h.across(side, lane, c), l);
  }
  __syncthreads();
  if (!solves) return min(failed, pivots);

  // The entries move up as their pivots are done, so that the loop can stay rolled.
  T x[Warp], before = 0;
#pragma unroll
  for (int c = 0; c < Warp; c++) x[c] = c < pivots ? s.at(side == 0 ? i : h.crossed[c], side == 0 ? h.crossed[c] : i) : T(0);
  int c = 0;
  auto advance = [&](auto live) {
#pragma unroll 2
    for (const int last = min(pivots, Warp - live.value + Stage); c < last; c++) {
      const T current = x[0], *weights = h.weights[c] + c;
#pragma unroll
      for (int j = 1; j < live.value; j++) addProduct(x[j], current, weights[j]), x[j - 1] = x[j];
      store(c * stride + i, c, current, h.template divide<Symmetric>(a, c, before, current, x[0]));
      before = current;
    }
  };
  advance(Constant<32>()), advance(Constant<16>());
  return min(failed, pivots);
}

template <class T> __device__ void step(const Factor<T> &a, const Job *jobs, int count) {
  __shared__ Head<T> h;
  const Job job = jobOf(jobs, count);
  const Square<T> s(a, job.front);
  const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, taken = s.progress().taken;
  const int blocks = (s.f.size + blockDim.x - 1) / blockDim.x, side = job.block / blocks, i = job.block % blocks * blockDim.x + threadIdx.x;
  if (job.column == 0 && s.f.summed - taken != job.depth) return a.stop();
  if (warp < 2) h.window[warp][lane] = lane < job.width ? s.queue(warp)[job.column + lane] : -1;
  if (threadIdx.x <= Warp) h.pivots[0][threadIdx.x] = h.pivots[1][threadIdx.x] = 0, h.inverse[threadIdx.x] = h.coupling(threadIdx.x) = 0;
  if (warp == 2) h.weights[Warp][lane] = h.coupling(-1) = 0;
  __syncthreads();
  const int failed = ~warpMax(~(a.isSymmetric() ? solveRows<true>(s, h, job.width, taken, 0, i) : solveRows<false>(s, h, job.width, taken, side, i)));

  if (lane == 0 && failed < Warp) atomicMin(&s.progress().failed, failed), __threadfence();
  __syncthreads();
  if (warp > 0) return;
  __threadfence();
  if (shuffle(lane == 0 ? atomicAdd(&s.progress().arrived, 1) : 0, 0) + 1 < a.sides() * blocks) return;
  __threadfence();
  const int passed = *(volatile int *)&s.progress().failed;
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
