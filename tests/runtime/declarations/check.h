/* Compile-time comparisons of the library's declarations with a vendor's own. */
#ifndef GPURTC_TESTS_DECLARATIONS_CHECK_H
#define GPURTC_TESTS_DECLARATIONS_CHECK_H

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SAME_VALUE(name, value) _Static_assert((long)(name) == (value), #name);
#define SAME_FUNCTION(need, result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
/* NOLINTEND(bugprone-macro-parentheses) */
/* The library passes every handle and device address as a plain pointer. */
#define POINTER_SIZED(type) _Static_assert(sizeof(type) == sizeof(void *), #type)

#endif
