// The three kernels of a large front: assemble it, factor a step of 32 columns, and update later columns by tiles.
#pragma once
#include "front.cuh"
#include "tile.cuh"

// columnOf returns column j of a front, to be indexed by the front's rows.
template <class T> __device__ T *columnOf(const Arrays<T> &a, const Front &f, int j) {
  return j < f.k ? a.panels + f.panel + (long long)j * f.panelStride
                 : a.updates + f.update + (long long)(j - f.k) * f.updateStride - f.k;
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

// update subtracts from the job's columns, on and below the diagonal, the product of the depth columns before them.
template <class T> __device__ void update(const Arrays<T> &a, const Job *jobs, int count) {
  const Job job = jobOf(jobs, count);
  const Front f = a.fronts[job.front];
  const Region r(f.k + f.m - job.column, job.width, true, job.block);
  const T *source = columnOf(a, f, job.column - job.depth) + job.column;
  auto operand = [&](int first, int end) {
    const int row = first + threadIdx.x % TileSide;
    return Operand<T>{source + row, f.panelStride, 0, row < end ? job.depth : 0};
  };
  const long long stride = job.column < f.k ? f.panelStride : f.updateStride;
  T *target = columnOf(a, f, job.column) + job.column;
  updateTile(r, job.depth, operand(r.top, r.rows), operand(r.side, r.columns),
             [&](int i, int j) { return target[j * stride + i]; }, [&](int i, int j, T x) { target[j * stride + i] = x; });
}
