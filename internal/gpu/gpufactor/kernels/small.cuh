// A small front is assembled and factored by one block, as a packed lower triangle in shared memory.
#pragma once
#include "front.cuh"

template <class T> struct Packed {
  T *data;
  int size;
  __device__ T *column(int j) const { return data + j * size - j * (j + 1) / 2; }
};

template <class T> __device__ void addChild(const Arrays<T> &a, Packed<T> front, const Front &child) {
  constexpr int InFlight = 4;
  const int *rel = a.rel + child.rel;
  const T *update = a.updates + child.update;
  for (int first = threadIdx.x; first < child.m * child.m; first += InFlight * blockDim.x) {
    T value[InFlight], *target[InFlight];
#pragma unroll
    for (int u = 0; u < InFlight; u++) {
      int e = first + u * blockDim.x, j = e / child.m, i = e - j * child.m;
      bool inside = j <= i;
      value[u] = inside ? update[j * child.updateStride + i] : 0;
      target[u] = inside ? front.column(__ldg(rel + j)) + __ldg(rel + i) : nullptr;
    }
#pragma unroll
    for (int u = 0; u < InFlight; u++)
      if (target[u]) *target[u] += value[u];
  }
}

template <class T> __device__ void small(const Arrays<T> &a, const Job *jobs, int) {
  extern __shared__ double shared[];
  const Front f = a.fronts[jobs[blockIdx.x].front];
  const int size = f.k + f.m, lane = threadIdx.x % Warp, warp = threadIdx.x / Warp, warps = blockDim.x / Warp;
  const Packed<T> front{reinterpret_cast<T *>(shared), size};

  for (int e = threadIdx.x; e < size * (size + 1) / 2; e += blockDim.x) front.data[e] = 0;
  __syncthreads();
  for (long long p = (long long)a.entryStart[f.first] + threadIdx.x; p < a.entryStart[f.first + f.k]; p += blockDim.x) {
    Entry e = a.entries[p];
    front.column((e.place - f.first) & 255)[e.place >> 9] = a.values[e.source];
  }
  for (int c = 0; c < f.children; c++) {
    const Front child = a.fronts[a.children[f.child + c]];
    __syncthreads();
    addChild(a, front, child);
  }

  // The columns stay unscaled until they are stored, so that a pivot needs one barrier.
  for (int c = 0; c < f.k; c++) {
    __syncthreads();
    const T *source = front.column(c);
    T scale = inverseRoot(source[c]);
    for (int j = c + 1 + warp; j < f.k; j += warps) {
      T *target = front.column(j), factor = source[j] * scale * scale;
      for (int i = j + lane; i < size; i += Warp) target[i] -= source[i] * factor;
    }
  }
  __syncthreads();
  for (int j = warp; j < f.k; j += warps) {
    T *column = front.column(j), pivot = column[j], scale = inverseRoot(pivot);
    __syncwarp();
    if (lane == 0) keepPivot(a, f.first + j, pivot);
    for (int i = j + lane; i < size; i += Warp) a.panels[f.panel + j * f.panelStride + i] = column[i] *= scale;
  }
  __syncthreads();

  // A lane takes one row of a few columns of the update.
  constexpr int Columns = 4;
  for (int j = f.k + Columns * warp; j < size; j += Columns * warps)
    for (int i = j + lane; i < size; i += Warp) {
      T sum[Columns] = {};
      for (int c = 0; c < f.k; c++) {
        const T *source = front.column(c);
#pragma unroll
        for (int u = 0; u < Columns; u++) sum[u] += source[i] * source[j + u];
      }
#pragma unroll
      for (int u = 0; u < Columns; u++)
        if (j + u <= i) a.updates[f.update + (j + u - f.k) * f.updateStride + i - f.k] = front.column(j + u)[i] - sum[u];
    }
}
