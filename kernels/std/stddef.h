#pragma once

#ifndef __OPENCL_VERSION__
typedef decltype(sizeof 0) size_t;
typedef decltype((char *)0 - (char *)0) ptrdiff_t;
#endif

#if !defined(NULL) && defined(__cplusplus)
#define NULL 0
#elif !defined(NULL)
#define NULL ((void *)0)
#endif

#if !defined(offsetof) && defined(__clang__)
#define offsetof(type, member) __builtin_offsetof(type, member)
#elif !defined(offsetof)
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif
