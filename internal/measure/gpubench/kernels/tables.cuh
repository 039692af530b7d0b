// The kernels of the device's tables. Every parameter has 8 bytes, and every block 256 threads.
#pragma once

using Index = long long;
constexpr int Warp = 32, Threads = 256;

#define KERNEL extern "C" __global__ void __launch_bounds__(Threads)

__device__ inline Index thread() { return (Index)blockIdx.x * Threads + threadIdx.x; }
__device__ inline Index threads() { return (Index)gridDim.x * Threads; }

__device__ inline double sumOfLanes(double x, int lanes = Warp) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) x += __shfl_xor_sync(~0u, x, distance);
  return x;
}

// storeSum leaves the block's sum in sums, for the host to add up.
__device__ inline void storeSum(double *sums, double x) {
  __shared__ double ofWarp[Threads / Warp];
  ofWarp[threadIdx.x / Warp] = sumOfLanes(x);
  __syncthreads();
  if (threadIdx.x > 0) return;
  x = 0;
  for (double part : ofWarp) x += part;
  sums[blockIdx.x] = x;
}

KERNEL empty(Index) {}

// A thread of a STREAM kernel takes two values, as one access of 16 bytes.
template <class F> __device__ void stream(double *c, Index n, F value) {
  Index i = thread();
  if (2 * i + 1 < n) reinterpret_cast<double2 *>(c)[i] = value(i);
  else if (2 * i < n) c[2 * i] = value(i).x;
}

KERNEL set(double *c, Index n) { stream(c, n, [](Index) { return make_double2(1, 1); }); }
KERNEL copy(double *c, const double2 *a, Index n) { stream(c, n, [=](Index i) { return a[i]; }); }
KERNEL add(double *c, const double2 *a, const double2 *b, Index n) {
  stream(c, n, [=](Index i) { return make_double2(a[i].x + b[i].x, a[i].y + b[i].y); });
}

KERNEL sum(double *sums, const double2 *a, Index n) {
  double x = n % 2 && thread() == 0 ? a[n / 2].x : 0;
#pragma unroll 4
  for (Index i = thread(); i < n / 2; i += threads()) x += a[i].x + a[i].y;
  storeSum(sums, x);
}

KERNEL gather(double *sums, const double *a, const unsigned *index, Index n) {
  double x = 0;
#pragma unroll 4
  for (Index i = thread(); i < n; i += threads()) x += __ldg(a + __ldcs(index + i));
  storeSum(sums, x);
}

// ramp sets a[i] = i mod period, whose sums the host knows.
template <class T> __device__ void ramp(T *a, Index n, Index period) { if (thread() < n) a[thread()] = thread() % period; }
KERNEL ramp64(double *a, Index n, Index period) { ramp(a, n, period); }
KERNEL ramp32(float *a, Index n, Index period) { ramp(a, n, period); }

// shuffle makes a pseudo-random permutation of the numbers of so many bits: each of its steps is a bijection.
KERNEL shuffle(unsigned *index, Index bits) {
  unsigned i = thread(), mask = (1u << bits) - 1;
  if (i > mask) return;
  for (unsigned round = 1; round <= 3; round++) {
    i = (i * 0x9e3779b1u + round) & mask;
    i ^= i >> (bits + 1) / 2;
  }
  index[thread()] = i;
}
