// Complex numbers, and what the kernels do alike to those and to real ones.
#pragma once

constexpr int Warp = 32;
constexpr unsigned AllLanes = ~0u;

template <class R> struct alignas(2 * sizeof(R)) Complex {
  R re, im;
  Complex() = default;
  __device__ Complex(R re, R im = 0) : re(re), im(im) {}
  __device__ friend Complex operator-(Complex x) { return {-x.re, -x.im}; }
  __device__ friend Complex operator+(Complex x, Complex y) { return {x.re + y.re, x.im + y.im}; }
  __device__ friend Complex operator-(Complex x, Complex y) { return {x.re - y.re, x.im - y.im}; }
  __device__ friend Complex operator*(Complex x, Complex y) { return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re}; }
  __device__ void operator+=(Complex x) { re += x.re, im += x.im; }
  __device__ void operator-=(Complex x) { re -= x.re, im -= x.im; }
};

// eachPart applies a function to the parts of a number.
template <class R, class F> __device__ R eachPart(R x, F f) { return f(x); }
template <class R, class F> __device__ Complex<R> eachPart(Complex<R> x, F f) { return {f(x.re), f(x.im)}; }

template <class R> __device__ R realPart(R x) { return x; }
template <class R> __device__ R realPart(Complex<R> x) { return x.re; }
template <class R> __device__ R imaginaryPart(R) { return 0; }
template <class R> __device__ R imaginaryPart(Complex<R> x) { return x.im; }
template <class R> __device__ R conjugateIf(bool, R x) { return x; }
template <class R> __device__ Complex<R> conjugateIf(bool does, Complex<R> x) { return {x.re, does ? -x.im : x.im}; }

// addProduct is sum += x y, in fused operations.
template <class R> __device__ void addProduct(R &sum, R x, R y) { sum += x * y; }
template <class R> __device__ void addProduct(Complex<R> &sum, Complex<R> x, Complex<R> y) {
  sum.re = fma(-x.im, y.im, fma(x.re, y.re, sum.re));
  sum.im = fma(x.im, y.re, fma(x.re, y.im, sum.im));
}

// The size of a complex number is that of its larger part. No limit holds a NaN.
template <class T> __device__ auto sizeOf(T x) { return fmax(fabs(realPart(x)), fabs(imaginaryPart(x))); }
template <class T> __device__ bool isWithin(T x, decltype(realPart(x)) limit) { return fabs(realPart(x)) <= limit && fabs(imaginaryPart(x)) <= limit; }
template <class T> __device__ bool isFinite(T x) { return isfinite(realPart(x)) && isfinite(imaginaryPart(x)); }
template <class T> __device__ bool isZero(T x) { return realPart(x) == 0 && imaginaryPart(x) == 0; }

// rankOf orders as the sizes do, to 20 bits, with NaN last.
template <class T> __device__ unsigned rankOf(T x) {
  return max(__double2hiint(realPart(x)) & 0x7fffffff, __double2hiint(imaginaryPart(x)) & 0x7fffffff);
}

// bitsOf is rankOf in full: the bits of the size as a double.
template <class T> __device__ unsigned long long bitsOf(T x) {
  return max(__double_as_longlong(realPart(x)) & ~0ull >> 1, __double_as_longlong(imaginaryPart(x)) & ~0ull >> 1);
}

template <class R> __device__ R reciprocalOf(R x) { return 1 / x; }
template <class R> __device__ Complex<R> reciprocalOf(Complex<R> x) {
  const R scale = 1 / sizeOf(x), re = x.re * scale, im = x.im * scale, factor = scale / (re * re + im * im);
  return {re * factor, -im * factor};
}

// An ordinary number is from 2^-60 to 2^60 in size, so that even its square is normal. Its reciprocal is quicker: two
// of Newton's steps bring the hardware's guess to within a rounding error.
template <class T> __device__ bool isOrdinary(T x) { return rankOf(x) - ((1023 - 60) << 20) < 120u << 20; }
__device__ inline float quickReciprocalOf(float x) { return 1 / x; }
__device__ inline double quickReciprocalOf(double x) {
  double r;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
  r = fma(r, fma(-x, r, 1.0), r);
  return fma(r, fma(-x, r, 1.0), r);
}
template <class R> __device__ Complex<R> quickReciprocalOf(Complex<R> x) {
  const R factor = quickReciprocalOf(x.re * x.re + x.im * x.im);
  return {x.re * factor, -x.im * factor};
}

template <class T> __device__ T shuffle(T x, int lane) { return eachPart(x, [=](auto part) { return __shfl_sync(AllLanes, part, lane); }); }
template <class T> __device__ T shuffleXor(T x, int mask) { return eachPart(x, [=](auto part) { return __shfl_xor_sync(AllLanes, part, mask); }); }

__device__ inline unsigned warpMax(unsigned x) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(AllLanes, x);
#else
  for (int mask = Warp / 2; mask > 0; mask /= 2) x = max(x, shuffleXor(x, mask));
  return x;
#endif
}

// readOnly loads what no block of this launch writes, readOnce what the cache need not keep, and readFresh what
// another block may just have written.
template <class R> __device__ R readOnly(const R *p) { return __ldg(p); }
template <class R> __device__ R readOnce(const R *p) { return __ldcs(p); }
template <class R> __device__ R readFresh(const R *p) { return __ldcg(p); }
#define COMPLEX_LOAD(name, R) \
  __device__ inline Complex<R> name(const Complex<R> *p) { R##2 x = name(reinterpret_cast<const R##2 *>(p)); return {x.x, x.y}; }
COMPLEX_LOAD(readOnly, float)
COMPLEX_LOAD(readOnly, double)
COMPLEX_LOAD(readOnce, float)
COMPLEX_LOAD(readOnce, double)
COMPLEX_LOAD(readFresh, float)
COMPLEX_LOAD(readFresh, double)
