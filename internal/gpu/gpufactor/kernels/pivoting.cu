// The entry points of the factorization that pivots and of its solve. Each SCALAR is a module, so that the driver compiles
// only those that are used.
#include "sweep.cuh"
#include "twig.cuh"
#include "whole.cuh"
#include "window.cuh"

using float32 = float;
using float64 = double;
using complex64 = Complex<float>;
using complex128 = Complex<double>;
using T = SCALAR;

// The widest numbers need more registers, and so allow fewer blocks.
#define KERNEL(name, threads, narrow, wide) extern "C" __global__ void __launch_bounds__(threads, sizeof(T) > 8 ? wide : narrow) name##Kernel
#define FACTOR_KERNEL(name, ...) \
  KERNEL(name, __VA_ARGS__)(const __grid_constant__ Factor<T> a, const Job *jobs, long long count) { if (!a.isHalted()) name(a, jobs, count); }
#define SWEEP_KERNEL(name, ...) KERNEL(name, __VA_ARGS__)(const __grid_constant__ Factor<T> a, Sweep<T> s) { name(a, s); }

FACTOR_KERNEL(whole, 256, 4, 3)
FACTOR_KERNEL(assemble, 128, 8, 6)
FACTOR_KERNEL(scatter, 128, 8, 8)
FACTOR_KERNEL(step, StepWarps * Warp, 4, 2)
FACTOR_KERNEL(update, 128, 3, 2)
FACTOR_KERNEL(search, 512, 2, 1)
FACTOR_KERNEL(finish, 128, 3, 2)
FACTOR_KERNEL(judge, 128, 8, 8)
SWEEP_KERNEL(link, 128, 8, 8)
SWEEP_KERNEL(forward, SweepWarps * Warp, 8, 4)
SWEEP_KERNEL(backward, SweepWarps * Warp, 5, 3)
SWEEP_KERNEL(forwardTwigs, TwigWarps * Warp, 4, 3)
SWEEP_KERNEL(backwardTwigs, TwigWarps * Warp, 4, 3)
