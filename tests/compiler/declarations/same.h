/* Compiling a file of this folder is the test: our declarations against a vendor's real header. */
#define SAME_VALUE(name, value) _Static_assert((name) == (value), #name);
#define SAME_TYPE(need, result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
