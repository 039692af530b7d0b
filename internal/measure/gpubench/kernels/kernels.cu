// The kernel benchmarks.
#include "tables.cuh"

struct View { Index rank, extent[8], stride[8]; };

// fill sets the n elements of a view, four to a thread. Rank 0 is a raw loop.
KERNEL fill(double *a, Index n, double value, const __grid_constant__ View view) {
  for (int u = 0; u < 4; u++) {
    Index k = ((Index)blockIdx.x * 4 + u) * Threads + threadIdx.x, offset = 0;
    if (k >= n) return;
    for (int d = 0; d + 1 < view.rank; d++) offset += k % view.extent[d] * view.stride[d], k /= view.extent[d];
    a[offset + (view.rank ? k * view.stride[view.rank - 1] : k)] = value;
  }
}

__device__ inline double3 operator-(double3 u, double3 v) { return {u.x - v.x, u.y - v.y, u.z - v.z}; }
__device__ inline double3 operator+(double3 u, double3 v) { return {u.x + v.x, u.y + v.y, u.z + v.z}; }
__device__ inline double3 cross(double3 u, double3 v) { return {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x}; }

// hexgrad takes cells in packs of 32. Bit i of a corner's number is its side on axis i, and the nodes go round each face.
// A corner's 12 dV/dx is twice the area vector of the hexagon of its six neighbours on faces, plus that of the triangle
// of its three on edges.
KERNEL hexgrad(float *out, const double *nodes, Index cells) {
  if (thread() >= cells) return;
  auto at = [](int corner) { return (thread() / Warp * 24 + 3 * (corner ^ (corner >> 1 & 1))) * Warp + thread() % Warp; };
  double3 p[8];
#pragma unroll
  for (int n = 0; n < 8; n++) p[n] = {nodes[at(n)], nodes[at(n) + Warp], nodes[at(n) + 2 * Warp]};
#pragma unroll
  for (int n = 0; n < 8; n++) {
    double3 a = p[n ^ 1], b = p[n ^ 2], c = p[n ^ 4], ab = p[n ^ 3], bc = p[n ^ 6], ca = p[n ^ 5];
    double3 g = cross(b - a, (bc - ab) + (c - a)) + cross(ca - bc, a - c);
    float sign = (n ^ n >> 1 ^ n >> 2) & 1 ? 1 : -1;
    out[at(n)] = sign * (float)g.x, out[at(n) + Warp] = sign * (float)g.y, out[at(n) + 2 * Warp] = sign * (float)g.z;
  }
}

// gramschmidt is step j of modified Gram-Schmidt on 32 columns. It adds up the blocks' products with column j into row j
// of R, takes q_j out of the later columns, and leaves their products with column j+1. Step -1 does only the last.
KERNEL gramschmidt(double *a, double *r, double *dots, Index rows, Index j) {
  constexpr int Columns = 32, Warps = Threads / Warp;
  __shared__ double ofWarp[Warps][Columns], row[Columns];
  const int lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, step = j;
  auto total = [&] {
    __syncthreads();
    double x = 0;
    for (int w = 0; w < Warps; w++) x += ofWarp[w][lane];
    return x;
  };
  double *before = dots + (step & 1) * gridDim.x * Columns, *after = dots + (~step & 1) * gridDim.x * Columns, x = 0;
#pragma unroll 8
  for (int block = warp; step >= 0 && block < gridDim.x; block += Warps) x += before[block * Columns + lane];
  ofWarp[warp][lane] = x;
  x = total();
  const double scale = step < 0 ? 0 : rsqrt(__shfl_sync(~0u, x, step));
  if (warp == 0) row[lane] = x * scale;
  if (thread() < Columns && step >= 0) r[step * Columns + lane] = lane < step ? 0 : x * scale;
  __syncthreads();

  double dot[Columns] = {};
  for (Index i = thread(); i < rows; i += threads()) {
    double entry[Columns], q = 0, next = 0;
#pragma unroll
    for (int k = 0; k < Columns; k++) entry[k] = k >= step ? a[k * rows + i] : 0;
#pragma unroll
    for (int k = 0; k < Columns; k++) {
      if (k < step) continue;
      double value = k == step ? q = entry[k] * scale : entry[k] - row[k] * q;
      if (k == step + 1) next = value;
      if (step >= 0) a[k * rows + i] = value;
      dot[k] += value * next;
    }
  }
#pragma unroll
  for (int k = 0; k < Columns; k++)
    if (k > step) ofWarp[warp][k] = sumOfLanes(dot[k]);
  x = total();
  if (warp == 0) after[blockIdx.x * Columns + lane] = x;
}

// histogram counts the pairs among n values, a multiple of 16. A block's private table takes four chunks of 1024 at a time.
KERNEL histogram(unsigned long long *total, const unsigned char *values, Index n) {
  __shared__ unsigned table[Threads];
  table[threadIdx.x] = 0;
  __syncthreads();
  for (Index i = 16 * thread(); i < n; i += 16 * threads()) {
    uint4 packed = *reinterpret_cast<const uint4 *>(values + i);
    unsigned words[] = {packed.x, packed.y, packed.z, packed.w, i + 16 < n ? values[i + 16] : 0u};
    auto value = [&](int u) { return words[u / 4] >> 8 * (u % 4) & 15; };
#pragma unroll
    for (int u = 0; u < 16; u++)
      if (i + u + 1 < n) atomicAdd(table + 16 * value(u) + value(u + 1), 1);
  }
  __syncthreads();
  atomicAdd(total + threadIdx.x, table[threadIdx.x]);
}

// spmv gives each row so many lanes, a power of two.
KERNEL spmv(double *y, const Index *rowStart, const Index *columns, const double *values, const double *x, Index rows, Index logLanes) {
  const Index row = thread() >> logLanes, lanes = 1 << logLanes, lane = thread() & (lanes - 1);
  double sum = 0;
  if (row < rows) {
#pragma unroll 4
    for (Index k = rowStart[row] + lane, end = rowStart[row + 1]; k < end; k += lanes) sum += values[k] * __ldg(x + columns[k]);
  }
  sum = sumOfLanes(sum, lanes);
  if (row < rows && lane == 0) y[row] = sum;
}

enum Operation { Add, CompareAndSwap, Exchange };

template <class To, class From> __device__ To bitsOf(From x) {
  To y;
  memcpy(&y, &x, sizeof y);
  return y;
}

// update does so many updates of a counter in each thread, and reports what the thread took out of it. That and what is
// left in the counter add up to the number of updates, unless some were lost. Bits is an integer of T's size.
template <class T, class Bits> __device__ void update(T *counter, double *taken, Index updates, Index operation, Index atomic) {
  volatile T *plain = counter;
  Bits *bits = reinterpret_cast<Bits *>(counter);
  T out = 0;
  for (Index done = 0; done < updates; done++) {
    T token = 2 * (done & 1);
    if (operation == Add && atomic) {
      atomicAdd(counter, T(1));
    } else if (operation == Add) {
      *plain = *plain + 1;
    } else if (operation == CompareAndSwap) {
      T expected = *plain;
      if (atomic) done -= atomicCAS(bits, bitsOf<Bits>(expected), bitsOf<Bits>(expected + 1)) != bitsOf<Bits>(expected);
      else if (*plain == expected) *plain = expected + 1;
      else done--;
    } else if (atomic) {
      out += bitsOf<T>(atomicExch(bits, bitsOf<Bits>(token)));
    } else {
      out += *plain;
      *plain = token;
    }
  }
  taken[blockIdx.x] = out;
}

#define UPDATE(name, T, Bits) \
  KERNEL name(T *counter, double *taken, Index updates, Index operation, Index atomic) { update<T, Bits>(counter, taken, updates, operation, atomic); }
UPDATE(update_int32, unsigned, unsigned)
UPDATE(update_int64, unsigned long long, unsigned long long)
UPDATE(update_float32, float, unsigned)
UPDATE(update_float64, double, unsigned long long)
