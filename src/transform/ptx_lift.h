/* Writing a kernel's PTX as the body of a C++ function. Registers become variables of their own
 * size, and labels stay. An instruction becomes an expression, or else an asm statement. */
#ifndef GPURTC_TRANSFORM_PTX_LIFT_H
#define GPURTC_TRANSFORM_PTX_LIFT_H

#include "transform/ptx_variant.h"

struct lifter {
    struct arena *arena;
    enum lifting lifting;
    const char *initialiser; /* of each variable */
    struct dictionary registers;
    struct dictionary truncated; /* those that no reciprocal may set */
    struct dictionary declared;  /* the registers that have a variable so far */
    struct bytes declarations, code;
};

/* ptx_lift.c. Shared variables are left out: the caller declares them in the module. False if the
 * body has what C++ cannot say. */
bool ptx_lift(struct arena *arena, const struct ptx_body *body, const struct variant_recipe *recipe,
              struct bytes *out);
/* The register's variable, or NULL if the name is no register. */
const char *lift_variable(struct lifter *lifter, struct view name, struct ptx_type *type);
const char *lift_type_name(struct ptx_type type);

/* ptx_lift_arithmetic.c. The C++ statement for an instruction, but for its guard, or NULL. */
const char *lift_arithmetic(struct lifter *lifter, const struct ptx_statement *instruction);

#endif
