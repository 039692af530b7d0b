// The three kernels of a large front: assemble it, factor a step of 32 columns, and update later columns by tiles.
#pragma once
#include "front.cuh"

// columnOf returns column j of a front, to be indexed by the front's rows.
template <class T> __device__ T *columnOf(const Arrays<T> &a, const Front &f, int j) {
  return j < f.k ? a.panels + f.panel + (long long)j * f.panelStride
                 : a.updates + f.update + (long long)(j - f.k) * f.updateStride - f.k;
}

template <class T> __device__ void addColumn(T *column, const T *source, const int *rel, int from, int end) {
  constexpr int InFlight = 4;
  for (int first = from + threadIdx.x % Warp; first < end; first += InFlight * Warp) {
    T value[InFlight];
    int row[InFlight];
#pragma unroll
    for (int u = 0; u < InFlight; u++) {
      int i = first + u * Warp;
      row[u] = i < end ? __ldg(rel + i) : -1;
      value[u] = i < end ? __ldcs(source + i) : 0;
    }
#pragma unroll
    for (int u = 0; u < InFlight; u++)
      if (row[u] >= 0) value[u] += column[row[u]];
#pragma unroll
    for (int u = 0; u < InFlight; u++)
      if (row[u] >= 0) column[row[u]] = value[u];
  }
}

// One warp owns a column, and adds the children's in their order. Its lanes search 32 children at a time.
template <class T> __device__ void assemble(const Arrays<T> &a, const Job *jobs, int count) {
  const Job job = jobOf(jobs, count);
  const Front f = a.fronts[job.front];
  const int lane = threadIdx.x % Warp, j = (job.block * blockDim.x + threadIdx.x) / Warp, size = f.k + f.m;
  if (j >= size) return;
  T *column = columnOf(a, f, j);
  for (int i = j + lane; i < size; i += Warp) column[i] = 0;
  __syncwarp();
  if (j < f.k)
    for (long long p = (long long)a.entryStart[f.first + j] + lane; p < a.entryStart[f.first + j + 1]; p += Warp)
      column[a.entries[p].place >> 9] = a.values[a.entries[p].source];
  for (int c = 0; c < f.children; c += Warp) {
    long long rel = 0, source = 0;
    int from = -1, m = 0;
    if (c + lane < f.children) {
      const Front &child = a.fronts[a.children[f.child + c + lane]];
      rel = child.rel, m = child.m, from = find(a.rel + rel, m, j);
      source = child.update + (long long)from * child.updateStride;
    }
    for (unsigned found = __ballot_sync(AllLanes, from >= 0); found; found &= found - 1) {
      int finder = __ffs(found) - 1;
      __syncwarp();
      addColumn(column, a.updates + __shfl_sync(AllLanes, source, finder), a.rel + __shfl_sync(AllLanes, rel, finder),
                __shfl_sync(AllLanes, from, finder), __shfl_sync(AllLanes, m, finder));
    }
  }
}

// A thread keeps one row of the step in registers. The first warp of every block holds the head, the 32 rows that
// start at the diagonal, so that no block waits for another. The last block to have read the head stores it.
template <class T> __device__ void step(const Arrays<T> &a, const Job *jobs, int count) {
  __shared__ __align__(16) T head[Warp][Warp];
  const Job job = jobOf(jobs, count);
  const Front f = a.fronts[job.front];
  const bool inHead = threadIdx.x < Warp;
  const int rows = f.k + f.m - job.column, rowsPerBlock = blockDim.x - Warp;
  const int row = inHead ? threadIdx.x : job.block * rowsPerBlock + threadIdx.x;
  const int length = row < rows ? min(job.width, row + 1) : 0;
  T *entries = columnOf(a, f, job.column) + job.column + row, x[Warp];
#pragma unroll
  for (int c = 0; c < Warp; c++) x[c] = c < length ? entries[(long long)c * f.panelStride] : 0;
#pragma unroll
  for (int c = 0; c < Warp; c++) {
    if (c >= job.width) break;
    if (inHead) head[c][row] = x[c];
    __syncthreads();
    T scale = inverseRoot(head[c][c]);
    x[c] *= scale;
    T factor = x[c] * scale;
#pragma unroll
    for (int j = c + 1; j < Warp; j++) x[j] -= factor * head[c][j];
  }
  if (inHead) {
    unsigned last = max(0, rows - Warp - 1) / rowsPerBlock, before = 0;
    if (row == 0 && last > 0) before = atomicInc(a.readers + job.front, last);
    if (__shfl_sync(AllLanes, before, 0) != last) return;
    if (row < job.width) keepPivot(a, f.first + job.column + row, head[row][row]);
  }
#pragma unroll
  for (int c = 0; c < Warp; c++)
    if (c < length) entries[(long long)c * f.panelStride] = x[c];
}

// Four warps share a tile. Lane 4g + t holds the rows g + 8i and the columns 2t + 8(j/2) + j%2 of its warp's quarter,
// which is the layout of the tensor cores. The padding spreads their operands over the banks.
constexpr int TileSide = 64, TileDepth = 16, TileStride = TileSide + 4;

template <class T> __device__ void multiply(T (&sum)[4][8], const T *left, const T *right, int g, int t) {
#pragma unroll 4
  for (int c = 0; c < TileDepth; c++)
#pragma unroll
    for (int j = 0; j < 8; j++)
#pragma unroll
      for (int i = 0; i < 4; i++)
        sum[i][j] += left[c * TileStride + g + 8 * i] * right[c * TileStride + 2 * t + 8 * (j / 2) + j % 2];
}

#if __CUDA_ARCH__ >= 900
__device__ inline void multiply(double (&sum)[4][8], const double *left, const double *right, int g, int t) {
#pragma unroll
  for (int c = 0; c < TileDepth; c += 4) {
    const double *l = left + (c + t) * TileStride + g, *r = right + (c + t) * TileStride + g;
#pragma unroll
    for (int i = 0; i < 4; i += 2)
#pragma unroll
      for (int j = 0; j < 8; j += 2)
        asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+d"(sum[i][j]), "+d"(sum[i][j + 1]), "+d"(sum[i + 1][j]), "+d"(sum[i + 1][j + 1])
            : "d"(l[8 * i]), "d"(l[8 * i + 8]), "d"(r[4 * j]));
  }
}
#endif

// update subtracts from the job's columns, on and below the diagonal, the product of the depth columns before them.
template <class T> __device__ void update(const Arrays<T> &a, const Job *jobs, int count) {
  __shared__ T left[2][TileDepth * TileStride], right[2][TileDepth * TileStride];
  const Job job = jobOf(jobs, count);
  const Front f = a.fronts[job.front];
  const int rows = f.k + f.m - job.column, tileRows = (rows + TileSide - 1) / TileSide;
  int tileColumn = 0, tileRow = job.block;
  while (tileRow >= tileRows) tileRow -= tileRows - ++tileColumn;

  constexpr int Loads = TileDepth / 2;
  const int loadRow = threadIdx.x % TileSide, loadColumn = threadIdx.x / TileSide;
  const int leftRow = tileRow * TileSide + loadRow, rightRow = tileColumn * TileSide + loadRow;
  const T *source = columnOf(a, f, job.column - job.depth) + job.column;
  T nextLeft[Loads], nextRight[Loads];
  auto load = [&](int from) {
#pragma unroll
    for (int u = 0; u < Loads; u++) {
      int c = from + loadColumn + 2 * u;
      const T *column = source + (long long)c * f.panelStride;
      nextLeft[u] = c < job.depth && leftRow < rows ? __ldg(column + leftRow) : 0;
      nextRight[u] = c < job.depth && rightRow < job.width ? __ldg(column + rightRow) : 0;
    }
  };
  load(0);

  const int warp = threadIdx.x / Warp, g = threadIdx.x % Warp / 4, t = threadIdx.x % 4;
  const int top = tileRow * TileSide + warp % 2 * Warp, side = tileColumn * TileSide + warp / 2 * Warp;
  const bool works = top < rows && side < job.width && side <= top;
  const long long stride = job.column < f.k ? f.panelStride : f.updateStride;
  T *target = columnOf(a, f, job.column) + job.column, sum[4][8];
  auto eachEntry = [&](auto visit) {
#pragma unroll
    for (int j = 0; j < 8; j++)
#pragma unroll
      for (int i = 0; i < 4; i++) {
        int row = top + g + 8 * i, column = side + 2 * t + 8 * (j / 2) + j % 2;
        visit(sum[i][j], target + column * stride + row, row < rows && column < job.width && column <= row);
      }
  };
  eachEntry([](T &sum, T *entry, bool inside) { sum = inside ? *entry : 0; });

  for (int from = 0, buffer = 0; from < job.depth; from += TileDepth, buffer ^= 1) {
#pragma unroll
    for (int u = 0; u < Loads; u++) {
      left[buffer][(loadColumn + 2 * u) * TileStride + loadRow] = -nextLeft[u];
      right[buffer][(loadColumn + 2 * u) * TileStride + loadRow] = nextRight[u];
    }
    __syncthreads();
    if (from + TileDepth < job.depth) load(from + TileDepth);
    if (works) multiply(sum, left[buffer] + warp % 2 * Warp, right[buffer] + warp / 2 * Warp, g, t);
  }
  eachEntry([](T &sum, T *entry, bool inside) { if (inside) *entry = sum; });
}
