// The entry points of the factorization and the solve, named for the bits of their scalar type.
#include "large.cuh"
#include "small.cuh"
#include "sweep.cuh"
#include "twig.cuh"

#define FACTOR_KERNEL(name, T, bits, ...) \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name##bits(Arrays<T> a, const Job *jobs, long long count) { name(a, jobs, count); }
#define SWEEP_KERNEL(name, T, bits, ...) \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name##bits(Arrays<T> a, Sweep<T> s) { name(a, s); }
#define KERNELS(T, bits) \
  FACTOR_KERNEL(small, T, bits, 256, 5) \
  FACTOR_KERNEL(assemble, T, bits, 128) \
  FACTOR_KERNEL(step, T, bits, 128, 4) \
  FACTOR_KERNEL(update, T, bits, 128, 3) \
  SWEEP_KERNEL(forward, T, bits, SweepWarps * Warp, 8) \
  SWEEP_KERNEL(backward, T, bits, SweepWarps * Warp, 5) \
  SWEEP_KERNEL(forwardTwigs, T, bits, TwigWarps * Warp, 6) \
  SWEEP_KERNEL(backwardTwigs, T, bits, TwigWarps * Warp, 6)

KERNELS(double, 64)
KERNELS(float, 32)
