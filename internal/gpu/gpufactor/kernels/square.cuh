// What the kernels that pivot share: the records of package levels, field for field, and the workspace of a front.
#pragma once
#include "batch.cuh"

enum Form : int { Hermitian, ComplexSymmetric, General };
constexpr double Negligible = 1e-20;

template <class T> struct PivotedFront {
  T *square, *panel, *update;
  int *labels;
  long long rel, vector;
  int own, inherited, summed, size, first, k, m, child, children;
  int offset; // of its Child, which childOf copies here

  __device__ int delayed() const { return summed - k; }
};

struct alignas(8) Child { int front, offset; };
struct Status { unsigned halt, ticket, zeros, doubtful; unsigned long long least, most; };

template <class T> struct Factor {
  using Record = PivotedFront<T>;
  const Record *fronts;
  const Child *children;
  const int *rel, *columns, *perm;
  const unsigned *entryStart;
  const Entry *entries;
  const T *values;
  const short *powers;
  const double *scales;
  const signed char *signs;
  T *inverse, *coupling;
  double *reached;
  const int *places;
  int *pivots, *taken;
  unsigned *done;
  Status *status;
  double limit, regularization, floor;
  long long n;
  Form form;
  int side, probed;
  unsigned serial, epoch;

  __device__ bool isSymmetric() const { return form != General; }
  __device__ int sides() const { return isSymmetric() ? 1 : 2; }
  __device__ T mirror(T x) const { return conjugateIf(form == Hermitian, x); }
  __device__ T onDiagonal(T x) const { return form == Hermitian ? T(realPart(x)) : x; }

  // A launch that finds other counts than its plan has stops the later ones, which may have begun.
  __device__ unsigned halt() const { return *(volatile unsigned *)&status->halt; }
  __device__ bool isHalted() const { return __syncthreads_or(halt() < serial); }
  __device__ void stop() const { atomicMin(&status->halt, serial); }

  // updateColumn returns column j of a front's update, to be indexed by its rows.
  __device__ T *updateColumn(const Record &f, long long j) const { return f.update + j * f.m - (isSymmetric() ? j * (j + 1) / 2 : 0); }

  // signedPivot returns the pivot of a label, given what is left of its diagonal entry. It is frontal.Options.SignedPivot.
  // Such pivots are not tested: if any is doubtful, the host sees in them whatever has gone wrong.
  __device__ T signedPivot(int label, T entry) const {
    const int row = perm[label];
    const double sign = signs[row], shift = regularization * scales[row] * scales[row], d = reached[label] = realPart(entry) + sign * shift;
    const bool stands = sign * d > max(shift / 2, floor);
    if (!stands || isinf(d)) status->doubtful = 1;
    if (stands || isnan(d)) return T(d);
    return T(floor == 0 && shift > 0 ? sign * shift : sign / Negligible);
  }

  // The factor as sweep.cuh sees it. A Hermitian one goes backward with conjugated vectors.
  static constexpr bool Pivoted = true;
  __device__ Record childOf(const Record &f, int c) const {
    const Child link = children[f.child + c];
    Record child = fronts[link.front];
    child.offset = link.offset;
    return child;
  }
  __device__ const T *panelOf(const Record &f) const { return f.panel + (long long)side * f.size * f.k; }
  __device__ static int strideOf(const Record &f) { return f.size; }
  __device__ static long long vectorOf(const Record &f) { return f.vector; }
  __device__ int labelOf(const Record &f, int row) const { return __ldg(f.labels + 2 * side * f.summed + row); }
  __device__ int originOf(const Record &f, int row) const { return row < f.summed ? labelOf(f, f.summed + row) : row; }
  __device__ int placeOf(const Record &f, const Record &child, int i) const {
    return i < child.delayed() ? child.offset + i : f.inherited + __ldg(rel + child.rel + i - child.delayed());
  }
  __device__ int unknownOf(const Record &f, int row) const { return row < f.summed ? labelOf(f, row) : __ldg(columns + f.rel + row - f.summed); }
  __device__ int callerOf(int row) const { return places ? places[side * n + row] : row; }
  __device__ double weightOf(int row) const { return probed ? 1 : scales[side * n + row]; }
  __device__ static T weighted(T x, double weight) { return eachPart(x, [=](auto part) { return part * decltype(part)(weight); }); }
  __device__ T given(const Record &f, int row, const T *b, long long stride) const {
    const int own = perm[labelOf(f, row)];
    return weighted(b[callerOf(own) * stride], weightOf(own));
  }
  __device__ T divided(const T *y, int p) const {
    const T after = isSymmetric() ? coupling[p] : T(0), before = isSymmetric() && p > 0 ? coupling[p - 1] : T(0), own = inverse[p];
    if (!isZero(after)) return mirror(own * y[p] + after * y[p + 1]);
    if (!isZero(before)) return mirror(own * y[p] + mirror(before) * y[p - 1]);
    return mirror((isZero(own) ? T(1 / Negligible) : own) * y[p]);
  }
  __device__ T solved(T x, double weight) const { return weighted(mirror(x), weight); }
};

// The counts of a front that is under way.
struct Progress { int taken, earlier, left, failed; unsigned arrived; int unused[3]; };

// A Square is the workspace of a front, as levels.Front describes it. Side 0 is its rows, and side 1 its columns.
template <class T> struct Square {
  const Factor<T> &a;
  PivotedFront<T> f;

  __device__ Square(const Factor<T> &a, int front) : a(a), f(a.fronts[front]) {}
  __device__ T *column(long long j) const { return f.square + j * f.size; }
  __device__ T *lower(int c) const { return column(f.size + c); }
  __device__ T *upper(int c) const { return lower(f.summed + c); }
  __device__ T *inverse() const { return upper(f.summed); }
  __device__ T *coupling() const { return inverse() + f.summed; }
  __device__ Progress &progress() const { return *reinterpret_cast<Progress *>(coupling() + f.summed); }
  __device__ int *alive(int side) const { return reinterpret_cast<int *>(&progress() + 1) + (a.isSymmetric() ? 0 : side * 4 * f.summed); }
  __device__ int *labels(int side) const { return alive(side) + f.summed; }
  __device__ int *queue(int side) const { return alive(side) + 2 * f.summed; }
  __device__ int *order(int side) const { return alive(side) + 3 * f.summed; }

  __device__ bool isAlive(int side, int i) const { return i < f.summed ? alive(side)[i] : i < f.size; }
  __device__ int origin(int side, int i) const { return i < f.summed ? order(side)[i] : i; }
  __device__ T at(int i, int j) const {
    const bool mirrored = a.isSymmetric() && i < j;
    const T x = mirrored ? column(i)[j] : column(j)[i];
    return conjugateIf(mirrored && a.form == Hermitian, x);
  }
};

// A Pair is the inverse [first coupling; mirror(coupling) second] of the pivot [p mirror(b); b q].
// All is relative to b, so nothing overflows.
template <class T> struct Pair {
  T first, coupling, second;
  bool isSound; // the determinant is not left by cancellation

  __device__ Pair(const Factor<T> &a, T p, T b, T q) {
    const T over = isOrdinary(b) ? quickReciprocalOf(b) : reciprocalOf(b), x = p * over, y = q * a.mirror(over), product = a.onDiagonal(x * y), r = reciprocalOf(product - T(1));
    first = a.onDiagonal(y * over * r), coupling = -(over * r), second = a.onDiagonal(x * a.mirror(over) * r);
    isSound = 2 * sizeOf(product - T(1)) >= fmax(sizeOf(T(1)), sizeOf(product)) && isFinite(first) && isFinite(second) && !isZero(coupling);
  }
};
