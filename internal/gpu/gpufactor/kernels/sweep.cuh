// The two sweeps of a solve, each in one launch over all fronts but the twigs. A block takes a tile of 32 rows of a
// front, for one right-hand side.
//
// The work vectors start with all bits set, each value is written once, and a reader waits until it has changed.
// Blocks draw their tiles in an order in which every value comes from an earlier tile, so one of them can always go on.
//
// The factor is an A, the arrays of front.cuh or of square.cuh, which tells:
//   originOf   the place that a row of a front had when it was assembled, and placeOf that of a row of a child's update
//   unknownOf  where x of a row is kept, which perm takes to the row of the matrix, and callerOf to that of X
//   given      a pivot's entry of b; divided, its entry of inv(D) y; and solved, the caller's x, by the row's weightOf
// A Pivoted one has ones on its diagonal.
#pragma once
#include "link.cuh"

constexpr int SweepWarps = 4;

template <class T> struct Sweep {
  const Tile *tiles;
  Links links;
  T *vectors;       // B and then X, by rows, in the caller's numbering
  T *work;          // for each right-hand side: inv(L) b, x, and the updates of the fronts
  unsigned *ticket; // the last that was drawn
  unsigned *finite; // cleared if an entry of X is not
  long long n, workStride, width, count;
};

__device__ inline bool isUnset(double x) { return __double_as_longlong(x) == -1; }
__device__ inline bool isUnset(float x) { return __float_as_int(x) == -1; }
template <class R> __device__ bool isUnset(Complex<R> x) { return isUnset(x.re) || isUnset(x.im); }

template <class T> __device__ T peek(const T *place) { return *(const volatile T *)place; }
template <class R> __device__ Complex<R> peek(const Complex<R> *place) { return {peek(&place->re), peek(&place->im)}; }

// await is a whole warp's, since one whose lanes have parted in a wait shuffles several times more slowly. Each lane gets
// the values at its places, or zero for a null one.
template <class T, int N> __device__ void await(T (&value)[N], const T *(&place)[N]) {
  for (int tries = 0;; tries++) {
    bool waits = false;
#pragma unroll
    for (int u = 0; u < N; u++) value[u] = place[u] ? peek(place[u]) : T(0);
#pragma unroll
    for (int u = 0; u < N; u++) waits |= isUnset(value[u]);
    if (!__any_sync(AllLanes, waits)) return;
    if (tries == Patience) __trap();
  }
}

template <class T> __device__ T await(const T *place) {
  T value[1];
  const T *places[] = {place};
  await(value, places);
  return value[0];
}

template <class T> __device__ void publish(T *place, T value) { *(volatile T *)place = isUnset(value) ? T(INFINITY) : value; }
template <class R> __device__ void publish(Complex<R> *place, Complex<R> value) { publish(&place->re, value.re), publish(&place->im, value.im); }

// An Unknown is a pivot's entry of the solution. Its places are looked up before any wait.
template <class A, class T> struct Unknown {
  int kept = 0;
  long long place = 0;
  double weight = 1;

  __device__ Unknown(const A &a, const Sweep<T> &s, const typename A::Record &f, int row, int side) {
    if (row >= f.k) return;
    kept = a.unknownOf(f, row);
    const int own = a.perm[kept];
    place = a.callerOf(own) * s.width + side, weight = a.weightOf(own);
  }

  // deliver publishes it, and stores it in X.
  __device__ void deliver(const A &a, const Sweep<T> &s, T *work, T x) const {
    publish(work + kept, x);
    s.vectors[place] = x = a.solved(x, weight);
    if (!isFinite(x)) *s.finite = 0;
  }
};

template <class A, class T> __device__ T overDiagonal(T x, T reciprocal) {
  if constexpr (A::Pivoted) return x;
  else return x * reciprocal;
}

// An Inbox is the part of the work vector in which the children leave their updates for one row of a front.
struct Inbox {
  long long from = 0;
  int count = 0;

  Inbox() = default;
  template <class A> __device__ Inbox(const A &a, const Links &links, const typename A::Record &f, int front, int row) {
    if (row >= f.k + f.m || f.children == 0) return;
    const long long *start = links.startsOf(a, f, front) + a.originOf(f, row);
    from = __ldg(start), count = __ldg(start + 1) - from;
  }

  // sum is a whole warp's, and takes every so many of them.
  template <class T> __device__ T sum(const T *updates, int first, int stride) const {
    constexpr int InFlight = 2;
    T sum = 0;
    for (int p = first; __any_sync(AllLanes, p < count); p += InFlight * stride) {
      T value[InFlight];
      const T *place[InFlight];
#pragma unroll
      for (int u = 0; u < InFlight; u++) place[u] = p + u * stride < count ? updates + from + p + u * stride : nullptr;
      await(value, place);
#pragma unroll
      for (int u = 0; u < InFlight; u++) sum += value[u];
    }
    return sum;
  }
};

// substitute is a warp's solve with a unit lower triangle, of which at(c, row) gives the entries: zero from the diagonal up,
// and past the columns. Every lane solves for a few unknowns at a time, so that their shuffles overlap.
template <class T, class At> __device__ T substitute(T sum, int columns, At at) {
  constexpr int Group = sizeof(T) > 8 ? 2 : 4;
#pragma unroll
  for (int first = 0; first < Warp; first += Group) {
    if (first % 16 == 0 && first >= columns) break;
    T y[Group];
#pragma unroll
    for (int u = 0; u < Group; u++) y[u] = shuffle(sum, first + u);
#pragma unroll
    for (int u = 0; u < Group; u++) {
#pragma unroll
      for (int v = u + 1; v < Group; v++) addProduct(y[v], -at(first + u, first + v), y[u]);
      addProduct(sum, -at(first + u, threadIdx.x % Warp), y[u]);
    }
  }
  return sum;
}

template <class A, class T> struct Task {
  typename A::Record f;
  int front, top, pivots, side; // the tile's first row, how many of its rows are pivots, and the right-hand side
  T *y, *x, *updates;
  const T *panel;

  __device__ Task(const A &a, const Sweep<T> &s) {
    unsigned ticket = draw(s.ticket);
    Tile tile = s.tiles[ticket / (unsigned)s.width];
    f = a.fronts[front = tile.front], side = ticket % (unsigned)s.width;
    top = tile.index * Warp, pivots = max(0, min(Warp, f.k - top));
    y = s.work + side * s.workStride, x = y + s.n, updates = x + s.n;
    panel = a.panelOf(f);
  }

  __device__ T at(int row, int column) const { return readOnce(panel + (long long)column * A::strideOf(f) + row); }

  // loadHead copies what the tile has under the diagonal of its own columns, and returns the reciprocal of a lane's diagonal
  // entry. Those divide the columns or, going backward, the rows, which makes the triangle a unit one.
  __device__ T loadHead(T (&head)[Warp][Warp + 1], bool byRows) const {
    const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, rows = byRows ? pivots : f.k + f.m - top;
    T value[Warp / SweepWarps], reciprocal = !A::Pivoted && lane < pivots ? at(top + lane, top + lane) : T(1);
#pragma unroll
    for (int u = 0; u < Warp / SweepWarps; u++) {
      int c = warp + u * SweepWarps;
      value[u] = c < pivots && c < lane && lane < rows ? at(top + lane, top + c) : T(0);
    }
    if (!A::Pivoted) reciprocal = reciprocalOf(reciprocal);
#pragma unroll
    for (int u = 0; u < Warp / SweepWarps; u++)
      head[warp + u * SweepWarps][lane] = overDiagonal<A>(value[u], shuffle(reciprocal, byRows ? lane : warp + u * SweepWarps));
    return reciprocal;
  }
};

// forward takes from its rows the children's updates and the columns to their left, which the warps share out.
template <class A, class T> __device__ void forward(const A &a, const Sweep<T> &s) {
  constexpr int Chunk = 16;
  __shared__ T head[Warp][Warp + 1], partial[SweepWarps][Warp];
  const Task<A, T> task(a, s);
  const auto &f = task.f;
  const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, row = task.top + lane, left = min(f.k, task.top);
  const long long slot = s.links.slotOf(a, f, warp == 0 ? row : -1);
  const Inbox inbox(a, s.links, f, task.front, row);
  T sum = warp == SweepWarps - 1 && row < f.k ? a.given(f, row, s.vectors + task.side, s.width) : T(0);
  const T reciprocal = task.loadHead(head, false);
  sum += inbox.sum(task.updates, warp, SweepWarps);
  for (int first = warp * Chunk; first < left; first += SweepWarps * Chunk) {
    T entry[Chunk];
#pragma unroll
    for (int u = 0; u < Chunk; u++) entry[u] = first + u < left && row < f.k + f.m ? task.at(row, first + u) : T(0);
    const T y = await<T>(lane < Chunk && first + lane < left ? task.y + f.first + first + lane : nullptr);
#pragma unroll
    for (int u = 0; u < Chunk; u++) addProduct(sum, -entry[u], shuffle(y, u));
  }
  partial[warp][lane] = sum;
  __syncthreads();
  if (warp > 0) return;
  for (int w = 1; w < SweepWarps; w++) sum += partial[w][lane];
  sum = substitute(sum, task.pivots, [&](int c, int i) { return head[c][i]; });
  if (row < f.k) publish(task.y + f.first + row, overDiagonal<A>(sum, reciprocal));
  else if (row < f.k + f.m) publish(task.updates + slot, sum);
}

// backward takes from its pivots the rows below them, from the last up: that is the order in which they are solved.
template <class A, class T> __device__ void backward(const A &a, const Sweep<T> &s) {
  constexpr int Columns = Warp / SweepWarps, Rows = 2;
  __shared__ T head[Warp][Warp + 1], total[Warp];
  const Task<A, T> task(a, s);
  const auto &f = task.f;
  const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, size = f.k + f.m, below = task.top + task.pivots;
  const bool solves = warp == 0 && lane < task.pivots;
  const Unknown<A, T> unknown(a, s, f, solves ? task.top + lane : f.k, task.side);
  T x = solves ? a.divided(task.y, f.first + task.top + lane) : T(0), sum[Columns] = {};
  const T reciprocal = task.loadHead(head, true);
  if (warp * Columns < task.pivots) {
    for (int first = (size - 1) / Warp * Warp; first + Warp > below; first -= Rows * Warp) {
      T entry[Rows][Columns];
      int known[Rows];
#pragma unroll
      for (int r = 0; r < Rows; r++) {
        int row = first - r * Warp + lane;
        bool inside = row >= below && row < size;
        known[r] = inside ? a.unknownOf(f, row) : -1;
#pragma unroll
        for (int u = 0; u < Columns; u++)
          entry[r][u] = inside && warp * Columns + u < task.pivots ? task.at(row, task.top + warp * Columns + u) : T(0);
      }
#pragma unroll
      for (int r = 0; r < Rows; r++) {
        const T value = await<T>(known[r] >= 0 ? task.x + known[r] : nullptr);
#pragma unroll
        for (int u = 0; u < Columns; u++) addProduct(sum[u], entry[r][u], value);
      }
    }
    // Each exchange halves the columns that a lane sums, until four lanes share one.
#pragma unroll
    for (int half = Columns / 2, distance = Warp / 2; half > 0; half /= 2, distance /= 2)
#pragma unroll
      for (int u = 0; u < half; u++) {
        bool upper = lane & distance;
        sum[u] = (upper ? sum[u + half] : sum[u]) + shuffleXor(upper ? sum[u] : sum[u + half], distance);
      }
    sum[0] += shuffleXor(sum[0], 2);
    sum[0] += shuffleXor(sum[0], 1);
    if (lane % 4 == 0) total[warp * Columns + lane / 4] = sum[0];
  }
  __syncthreads();
  if (warp > 0) return;
  if (solves) x -= total[lane];
  const int last = (task.pivots - 1) | 15; // reversing the lanes up to it makes the triangle a lower one
  x = shuffleXor(substitute(shuffleXor(x, last), last + 1, [&](int c, int i) { return head[i ^ last][c ^ last]; }), last);
  if (solves) unknown.deliver(a, s, task.x, overDiagonal<A>(x, reciprocal));
}
