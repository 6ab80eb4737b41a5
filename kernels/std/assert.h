#pragma once

/* NVRTC has `assert` built in. OpenCL C has no way to stop a kernel, so there it checks nothing. */
#if defined(NDEBUG) || defined(__OPENCL_VERSION__)
#undef assert
#define assert(condition) ((void)0)
#elif !defined(assert) && defined(__clang__)
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#endif

#if !defined(__cplusplus) && !defined(static_assert)
#define static_assert _Static_assert
#endif
