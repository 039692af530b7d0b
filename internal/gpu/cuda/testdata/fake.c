// A stand-in for libcuda and libcublas. It counts what is alive, keeps memory on the host, and fails one chosen call.
#include <stdlib.h>
#include <string.h>

static long alive, countdown = -1, capability = 90, version = 13000, refusal, launched;

long fakeAlive(void) { return alive; }
long fakeLaunched(void) { return launched; }
void fakeCapability(long tenths) { capability = tenths; }
void fakeVersion(long cuda) { version = cuda; }
// fakeRefusal is the status of every later cublasCreate.
void fakeRefusal(long status) { refusal = status; }
// fakeFailAfter lets so many calls succeed, and returns how many were left of the last such number.
long fakeFailAfter(long calls) { long left = countdown; countdown = calls; return left; }

#define CALL(name, parameters, effect) int name parameters { if (countdown-- == 0) return 2; effect; return 0; }
#define CREATE(name) CALL(name, (long *handle), (*handle = 1, alive++))
#define DESTROY(name, effect) int name(void *handle) { alive--; effect; return countdown-- == 0 ? 2 : 0; }
#define NOTHING(name) CALL(name, (void), )

int cuGetErrorString(int status, const char **text) { *text = "out of memory"; return 0; }
CALL(cuDeviceGetName, (char *name), strcpy(name, "Fake"))
CALL(cuDeviceGetAttribute, (int *value, int which), *value = which == 75 ? capability / 10 : which == 76 ? capability % 10 : 0)
CALL(cuDriverGetVersion, (int *value), *value = version)
CALL(cuMemGetInfo_v2, (long *free), *free = 1 << 30)
CALL(cuMemAlloc_v2, (void **p, size_t n), (*p = malloc(n), alive++))
CALL(cuMemsetD8Async, (void *p, int value, size_t n), memset(p, value, n))
CALL(cuMemcpyHtoDAsync_v2, (void *to, void *from, size_t n), memcpy(to, from, n))
CALL(cuMemcpyDtoHAsync_v2, (void *to, void *from, size_t n), memcpy(to, from, n))
CALL(cuStreamEndCapture, (long stream, long *graph), (*graph = 1, alive++))
CALL(cuLaunchKernel, (long f, int blocks, int y, int z, int threads, int ty, int tz, int shared, long s, void *p, long **extra),
     launched = blocks * threads + extra[1][*extra[3] / 8 - 1])
CREATE(cuDevicePrimaryCtxRetain) DESTROY(cuDevicePrimaryCtxRelease_v2, )
CREATE(cuStreamCreate) DESTROY(cuStreamDestroy_v2, )
CREATE(cuEventCreate) DESTROY(cuEventDestroy_v2, )
CREATE(cuModuleLoadData) DESTROY(cuModuleUnload, )
CREATE(cuGraphInstantiateWithFlags) DESTROY(cuGraphExecDestroy, )
CALL(cublasCreate_v2, (long *handle), if (refusal) return refusal; *handle = 1; alive++) DESTROY(cublasDestroy_v2, )
DESTROY(cuMemFree_v2, free(handle)) DESTROY(cuGraphDestroy, )
int cuCtxPushCurrent_v2(void) { return 0; }
NOTHING(cuInit) NOTHING(cuDeviceGet) NOTHING(cuCtxPopCurrent_v2) NOTHING(cuCtxSynchronize) NOTHING(cuStreamSynchronize)
NOTHING(cuEventRecord) NOTHING(cuStreamWaitEvent) NOTHING(cuModuleGetFunction) NOTHING(cuStreamBeginCapture_v2)
NOTHING(cuGraphLaunch) NOTHING(cublasSetStream_v2) NOTHING(cublasSetWorkspace_v2)
NOTHING(cublasDgemm_v2) NOTHING(cublasSsyrk_v2) NOTHING(cublasDtrsm_v2)
