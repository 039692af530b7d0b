// Iterative refinement beside a factor: T is the type of the matrix and its vectors, and S that of the factor.
#include "scalar.cuh"

constexpr int SweepWidth = 8, RowLanes = 4;

struct Term { unsigned source, column; }; // the column's top bit marks an entry that is to be conjugated
struct Norms { unsigned long long residual, x, b, a, ratio; }; // as bits, which order as the moduli do, with NaN last

template <class T, class S> struct Bench {
  const long long *start;
  const Term *terms;
  const T *values, *b;
  T *x, *trial, *residual;
  S *swept;
  Norms *norms;
  long long n, width;
  unsigned kept, triesOut;
  double scales[SweepWidth];
};

template <class T> __device__ double modulus(T x) { return fabs(x); }
template <class R> __device__ double modulus(Complex<R> x) { return isnan(x.re + x.im) ? x.re + x.im : hypot(double(x.re), double(x.im)); }
template <class T> __device__ double taxicab(T x) { return fabs(realPart(x)) + fabs(imaginaryPart(x)); }
template <class To, class From> __device__ void convert(To &to, From x, double scale) { to = x * scale; }
template <class To, class From> __device__ void convert(Complex<To> &to, Complex<From> x, double scale) { to = {To(x.re * scale), To(x.im * scale)}; }

__device__ inline void raise(unsigned long long &most, double x) { most = max(most, __double_as_longlong(x) & ~0ull >> 1); }
__device__ inline void share(unsigned long long *most, unsigned long long own) {
  for (int mask = RowLanes; mask < Warp; mask *= 2) own = max(own, shuffleXor(own, mask));
  if (threadIdx.x % Warp == 0 && own > *(volatile unsigned long long *)most) atomicMax(most, own);
}

// A block takes one column, and a few lanes each row.
template <class T, class S> __device__ void measure(const Bench<T, S> &a) {
  const int column = blockIdx.x % a.width, rows = blockDim.x / RowLanes;
  const T *x = (a.triesOut ? a.trial : a.x) + column;
  Norms most = {};
  for (long long first = blockIdx.x / a.width * rows; first < a.n; first += gridDim.x / a.width * rows) {
    const long long i = min(first + threadIdx.x / RowLanes, a.n - 1);
    T sum = 0;
    double size = 0, moduli = 0;
    for (long long p = a.start[i] + threadIdx.x % RowLanes; p < a.start[i + 1]; p += RowLanes) {
      const Term t = a.terms[p];
      const T value = conjugateIf(t.column >> 31, a.values[t.source]), term = value * x[(t.column & ~0u >> 1) * a.width];
      sum += term, size += taxicab(term), moduli += modulus(value);
    }
    for (int mask = 1; mask < RowLanes; mask *= 2) sum += shuffleXor(sum, mask), size += shuffleXor(size, mask), moduli += shuffleXor(moduli, mask);
    const T b = a.b[i * a.width + column], r = b - sum;
    const double left = modulus(r);
    if (threadIdx.x % RowLanes == 0) a.residual[i * a.width + column] = r;
    raise(most.residual, left), raise(most.x, modulus(x[i * a.width])), raise(most.b, modulus(b)), raise(most.a, moduli);
    if (left != 0) raise(most.ratio, left / fmin(size + taxicab(b), 1.7e308));
  }
  Norms &all = a.norms[column];
  share(&all.residual, most.residual), share(&all.x, most.x), share(&all.b, most.b), share(&all.a, most.a), share(&all.ratio, most.ratio);
}

template <class T, class S> __device__ void lower(const Bench<T, S> &a, long long e) { convert(a.swept[e], a.residual[e], a.scales[e % a.width]); }

template <class T, class S> __device__ void correct(const Bench<T, S> &a, long long e) {
  T correction;
  convert(correction, a.swept[e], 1 / a.scales[e % a.width]);
  a.trial[e] = a.x[e] + correction;
}

template <class T, class S> __device__ void keep(const Bench<T, S> &a, long long e) {
  if (a.kept >> e % a.width & 1) a.x[e] = a.trial[e];
}

using float32 = float;
using float64 = double;
using complex64 = Complex<float>;
using complex128 = Complex<double>;

#define KERNEL(name, T, S) extern "C" __global__ void name##_##T##_##S(const __grid_constant__ Bench<T, S> a)
#define ENTRY_KERNEL(name, T, S) \
  KERNEL(name, T, S) { if (long long e = (long long)blockIdx.x * blockDim.x + threadIdx.x; e < a.n * a.width) name(a, e); }
#define KERNELS(T, S) KERNEL(measure, T, S) { measure(a); } ENTRY_KERNEL(lower, T, S) ENTRY_KERNEL(correct, T, S) ENTRY_KERNEL(keep, T, S)

KERNELS(float32, float32)
KERNELS(float64, float32)
KERNELS(float64, float64)
KERNELS(complex64, complex64)
KERNELS(complex128, complex64)
KERNELS(complex128, complex128)
