// A search is threshold partial pivoting, by one block, among the rows that the steps have left: a column is a pivot on
// its diagonal, or else with its largest fully summed entry. It looks left, so a try that fails changes nothing.
#pragma once
#include "square.cuh"

template <class T> struct Search : Square<T> {
  using Square<T>::a, Square<T>::f, Square<T>::lower, Square<T>::upper, Square<T>::isAlive;
  const int earlier;
  int k;
  double limit = a.limit;
  bool overflowed = false;

  __device__ Search(const Square<T> &s) : Square<T>(s), earlier(this->progress().taken), k(earlier) {}

  __device__ T entry(int i, int j) const {
    T x = this->at(i, j);
    const T *l = lower(earlier) + i, *u = upper(earlier) + j;
#pragma unroll 4
    for (int c = earlier; c < k; c++, l += f.size, u += f.size) addProduct(x, -*l, *u);
    return x;
  }

  template <class Visit> __device__ void eachAlive(int side, Visit visit) const {
    for (int i = threadIdx.x; i < f.size; i += blockDim.x)
      if (isAlive(side, i)) visit(i);
  }

  // take makes a pivot of an entry. The caller's barrier lets all see that.
  __device__ void take(int i, int j, T inverse, T coupling) {
    if (threadIdx.x == 0) {
      this->alive(0)[i] = this->alive(1)[j] = 0, this->order(1)[k] = j, this->order(0)[k] = i;
      this->inverse()[k] = inverse, this->coupling()[k] = coupling;
    }
    k++;
  }

  // tryOne leaves the updated column in the next of upper, unless that succeeds in LU.
  __device__ bool tryOne(int r, int j) {
    T pivot = a.onDiagonal(entry(r, j));
    if (a.signs) pivot = a.signedPivot(this->labels(0)[j], pivot);
    const T inverse = reciprocalOf(pivot);
    bool fails = !isFinite(pivot) || !isFinite(inverse) || a.isSymmetric() && sizeOf(pivot) < Negligible;
    eachAlive(0, [&](int i) {
      const T x = entry(i, j), l = x * inverse;
      lower(k)[i] = l, upper(k)[i] = a.mirror(x);
      fails |= i != r && !isWithin(l, limit);
    });
    if (__syncthreads_or(fails && !a.signs)) return false;
    if (!a.isSymmetric()) {
      eachAlive(1, [&](int c) { upper(k)[c] = entry(r, c); });
      __syncthreads();
    }
    take(r, j, inverse, 0);
    return true;
  }

  __device__ bool tryPair(int j, int r) {
    const Pair<T> d(a, a.onDiagonal(entry(j, j)), entry(r, j), a.onDiagonal(entry(r, r)));
    bool fails = !d.isSound;
    eachAlive(0, [&](int i) {
      const T x = a.mirror(upper(k)[i]), y = entry(i, r), first = x * d.first + y * a.mirror(d.coupling), second = x * d.coupling + y * d.second;
      lower(k)[i] = first, lower(k + 1)[i] = second, upper(k + 1)[i] = a.mirror(y);
      fails |= i != j && i != r && !(isWithin(first, limit) && isWithin(second, limit));
    });
    if (__syncthreads_or(fails)) return false;
    take(j, j, d.first, d.coupling), take(r, r, d.second, 0);
    return true;
  }

  // tryColumn takes the row on its diagonal, which in LU may be gone.
  __device__ void tryColumn(int r, int j) {
    __shared__ unsigned long long largest;
    if (isAlive(0, r) && tryOne(r, j)) return;
    if (threadIdx.x == 0) largest = 0;
    __syncthreads();
    bool counts = false, lost = false;
    unsigned long long own = 0;
    eachAlive(0, [&](int i) {
      const T x = a.isSymmetric() ? upper(k)[i] : entry(i, j);
      counts |= sizeOf(x) >= Negligible, lost |= !isFinite(x);
      if (i < f.summed && !isZero(x) && (i != j || !a.isSymmetric())) own = max(own, (unsigned long long)rankOf(x) << 32 | ~unsigned(i));
    });
    if (own) atomicMax(&largest, own);
    if ((overflowed = __syncthreads_or(lost))) return;
    const int partner = ~unsigned(largest);
    if (!__syncthreads_or(counts) && a.isSymmetric()) {
      eachAlive(0, [&](int i) { lower(k)[i] = upper(k)[i] = 0; });
      __syncthreads();
      take(j, j, 0, 0);
    } else if (partner >= 0) {
      a.isSymmetric() ? tryPair(j, partner) : tryOne(partner, j);
    }
  }

  __device__ void pass(int rows) {
    for (int t = 0; t < rows && k < f.summed && !overflowed; t++) {
      __syncthreads();
      if (const int j = this->queue(1)[t]; isAlive(1, j)) tryColumn(this->queue(0)[t], j);
    }
  }

  // run tries so many rows of the queue in two passes, or at a root in as many as help. If no step has put the good pivots
  // first, a pass at the root of the limit does. It returns the pivots, or -1 for numbers that are not finite. Only the
  // first thread has seen all of the order.
  __device__ int run(int rows, bool stepped) {
    for (int number = stepped ? 0 : -1, before = -1; before < k && k < f.summed && (number < 2 || f.size == f.summed); number++) {
      before = number < 0 ? -1 : k, limit = number < 0 ? sqrt(a.limit) : a.limit;
      pass(rows);
    }
    __syncthreads();
    for (int side = 0; side < a.sides() && threadIdx.x == 0; side++)
      for (int t = 0, next = k; next < f.summed; t++)
        if (const int i = this->queue(side)[t]; isAlive(side, i)) this->order(side)[next++] = i;
    return overflowed ? -1 : k;
  }
};

// isAsPlanned reports a front's pivots, and halts if its plan has another number.
template <class T> __device__ bool isAsPlanned(const Square<T> &s, int front, int taken) {
  if (threadIdx.x == 0) s.a.taken[front] = taken;
  if (threadIdx.x == 0 && s.f.k >= 0 && taken != s.f.k) s.a.stop();
  return s.f.k >= 0 && taken == s.f.k;
}

template <class T> __device__ void search(const Factor<T> &a, const Job *jobs, int) {
  const Job job = jobs[blockIdx.x];
  Search<T> s({a, job.front});
  if (s.f.summed - s.earlier != job.depth) return a.stop();
  isAsPlanned(s, job.front, s.run(job.depth, true));
  if (threadIdx.x == 0) s.progress().earlier = s.earlier;
}
