// The entry points of real Cholesky and of its solve, named for their scalar type.
#include "large.cuh"
#include "small.cuh"
#include "sweep.cuh"
#include "twig.cuh"

#define FACTOR_KERNEL(name, T, type, ...) \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name##_##type(Arrays<T> a, const Job *jobs, long long count) { name(a, jobs, count); }
#define SWEEP_KERNEL(name, T, type, ...) \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name##_##type(Arrays<T> a, Sweep<T> s) { name(a, s); }
#define KERNELS(T, type) \
  FACTOR_KERNEL(small, T, type, 256, 5) \
  FACTOR_KERNEL(assemble, T, type, 128) \
  FACTOR_KERNEL(step, T, type, 128, 4) \
  FACTOR_KERNEL(update, T, type, 128, 3) \
  SWEEP_KERNEL(link, T, type, 128) \
  SWEEP_KERNEL(forward, T, type, SweepWarps * Warp, 8) \
  SWEEP_KERNEL(backward, T, type, SweepWarps * Warp, 5) \
  SWEEP_KERNEL(forwardTwigs, T, type, TwigWarps * Warp, 4) \
  SWEEP_KERNEL(backwardTwigs, T, type, TwigWarps * Warp, 4)

KERNELS(double, float64)
KERNELS(float, float32)
