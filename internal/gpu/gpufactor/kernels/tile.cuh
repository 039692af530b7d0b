// The product of every update: four warps take left right^T from a tile of 64 x 64.
//
// Lane 4g + t holds the rows g + 8i and the columns 2t + 8(j/2) + j%2 of its warp's quarter, which is the layout of the
// tensor cores. The padding spreads their operands over the banks.
#pragma once
#include "scalar.cuh"

constexpr int TileSide = 64;
template <class T> constexpr int TileDepth = sizeof(T) > 8 ? 8 : 16;
template <class T> constexpr int TileStride = TileSide + (sizeof(T) > 8 ? 2 : 4);

template <class T> __device__ void multiply(T (&sum)[4][8], const T *left, const T *right, int g, int t) {
#pragma unroll 4
  for (int c = 0; c < TileDepth<T>; c++)
#pragma unroll
    for (int j = 0; j < 8; j++)
#pragma unroll
      for (int i = 0; i < 4; i++)
        addProduct(sum[i][j], left[c * TileStride<T> + g + 8 * i], right[c * TileStride<T> + 2 * t + 8 * (j / 2) + j % 2]);
}

#if __CUDA_ARCH__ >= 900
__device__ inline void onTensorCores(double &a, double &b, double &c, double &d, double upper, double lower, double right) {
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+d"(a), "+d"(b), "+d"(c), "+d"(d) : "d"(upper), "d"(lower), "d"(right));
}

using Wide = Complex<double>;
__device__ inline void onTensorCores(Wide &a, Wide &b, Wide &c, Wide &d, Wide upper, Wide lower, Wide right) {
  onTensorCores(a.re, b.re, c.re, d.re, upper.re, lower.re, right.re);
  onTensorCores(a.im, b.im, c.im, d.im, upper.re, lower.re, right.im);
  onTensorCores(a.re, b.re, c.re, d.re, upper.im, lower.im, -right.im);
  onTensorCores(a.im, b.im, c.im, d.im, upper.im, lower.im, right.re);
}

template <class T> __device__ void multiplyDoubles(T (&sum)[4][8], const T *left, const T *right, int g, int t) {
#pragma unroll
  for (int c = 0; c < TileDepth<T>; c += 4) {
    const T *l = left + (c + t) * TileStride<T> + g, *r = right + (c + t) * TileStride<T> + g;
#pragma unroll
    for (int i = 0; i < 4; i += 2)
#pragma unroll
      for (int j = 0; j < 8; j += 2) onTensorCores(sum[i][j], sum[i][j + 1], sum[i + 1][j], sum[i + 1][j + 1], l[8 * i], l[8 * i + 8], r[4 * j]);
  }
}

__device__ inline void multiply(double (&sum)[4][8], const double *left, const double *right, int g, int t) { multiplyDoubles(sum, left, right, g, t); }
__device__ inline void multiply(Wide (&sum)[4][8], const Wide *left, const Wide *right, int g, int t) { multiplyDoubles(sum, left, right, g, t); }
#endif

// An Operand is the row threadIdx.x % TileSide of a tile's left or right side. It is zero outside the columns [from, to).
template <class T> struct Operand {
  const T *row;
  long long stride;
  int from, to;
  __device__ T at(int c) const { return from <= c && c < to ? readOnly(row + c * stride) : T(0); }
};

// A Region is the rows and the columns that exist, on and below the diagonal if it is lower, and one tile's corner in them.
struct Region {
  int rows, columns, top, side;
  bool lower;

  // The tiles are numbered down the columns.
  __device__ Region(int rows, int columns, bool lower, int tile) : rows(rows), columns(columns), lower(lower) {
    const int tileRows = (rows + TileSide - 1) / TileSide;
    int column = 0;
    if (lower) while (tile >= tileRows) tile -= tileRows - ++column;
    else column = tile / tileRows, tile %= tileRows;
    top = tile * TileSide, side = column * TileSide;
  }
};

// updateTile gives write each entry of the tile, as read gives it less the product of so many columns.
template <class T, class Read, class Write>
__device__ void updateTile(Region r, int depth, Operand<T> leftRow, Operand<T> rightRow, Read read, Write write) {
  constexpr int Depth = TileDepth<T>, Stride = TileStride<T>, Loads = Depth / 2;
  __shared__ T left[2][Depth * Stride], right[2][Depth * Stride];
  const int loadRow = threadIdx.x % TileSide, loadColumn = threadIdx.x / TileSide;
  T nextLeft[Loads], nextRight[Loads], sum[4][8];
  auto load = [&](int from) {
#pragma unroll
    for (int u = 0; u < Loads; u++) nextLeft[u] = leftRow.at(from + loadColumn + 2 * u), nextRight[u] = rightRow.at(from + loadColumn + 2 * u);
  };
  load(0);

  const int warp = threadIdx.x / Warp, g = threadIdx.x % Warp / 4, t = threadIdx.x % 4;
  const int top = r.top + warp % 2 * Warp, side = r.side + warp / 2 * Warp;
  const bool works = top < r.rows && side < r.columns && (!r.lower || side <= top);
  auto eachEntry = [&](auto visit) {
#pragma unroll
    for (int j = 0; j < 8; j++)
#pragma unroll
      for (int i = 0; i < 4; i++) {
        int row = top + g + 8 * i, column = side + 2 * t + 8 * (j / 2) + j % 2;
        visit(sum[i][j], row, column, row < r.rows && column < r.columns && (!r.lower || column <= row));
      }
  };
  // A short sum starts from its entry, whose load then overlaps the others. A long one would round each term to that size.
  const bool isLong = depth > 2 * Warp;
  eachEntry([&](T &sum, int row, int column, bool inside) { sum = inside && !isLong ? read(row, column) : T(0); });

  for (int from = 0, buffer = 0; from < depth; from += Depth, buffer ^= 1) {
#pragma unroll
    for (int u = 0; u < Loads; u++) {
      left[buffer][(loadColumn + 2 * u) * Stride + loadRow] = -nextLeft[u];
      right[buffer][(loadColumn + 2 * u) * Stride + loadRow] = nextRight[u];
    }
    __syncthreads();
    if (from + Depth < depth) load(from + Depth);
    if (works) multiply(sum, left[buffer] + warp % 2 * Warp, right[buffer] + warp / 2 * Warp, g, t);
  }
  if (isLong) eachEntry([&](T &sum, int row, int column, bool inside) { sum += inside ? read(row, column) : T(0); });
  eachEntry([&](T &sum, int row, int column, bool inside) { if (inside) write(row, column, sum); });
}
