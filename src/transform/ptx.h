/* Reading PTX.
 *
 * A module is a list of items: variables, functions and kernels. A function's body is a flat list
 * of statements. A group is a run of them in braces, or the text of one asm statement. */
#ifndef GPURTC_TRANSFORM_PTX_H
#define GPURTC_TRANSFORM_PTX_H

#include "base/dictionary.h"

enum ptx_item_kind {
    PTX_VARIABLE,
    PTX_FUNCTION,
    PTX_KERNEL
};

struct ptx_item {
    enum ptx_item_kind kind;
    const char *name;
    const char *head; /* all before the body or the semicolon */
    const char *body; /* inside its braces; NULL unless it defines a function or a kernel */
};

struct ptx_module {
    struct ptx_item *items; /* a function may be declared before it is defined */
    size_t count;
};

enum ptx_statement_kind {
    PTX_INSTRUCTION,
    PTX_DIRECTIVE,
    PTX_LABEL,
    PTX_OPEN,
    PTX_CLOSE
};

struct ptx_statement {
    enum ptx_statement_kind kind;
    /* An opcode with its modifiers, a whole directive, a label's name, or a group's brace. That is
     * "" for an asm statement. */
    const char *word;
    const char *guard; /* "%p1", "!%p1" or NULL */
    struct strings operands;
    unsigned depth; /* the groups around it */
};

struct ptx_body {
    struct ptx_statement *statements;
    size_t count;
};

/* Comments and line information are dropped. What is malformed is left for ptxas to refuse. */
struct ptx_module ptx_read_module(struct arena *arena, const char *text);
struct ptx_body ptx_read_body(struct arena *arena, const char *text);
void ptx_append(struct arena *arena, struct ptx_body *body, struct ptx_body added);
void ptx_write_statement(const struct ptx_statement *statement, struct bytes *out);
void ptx_write_body(const struct ptx_body *body, struct bytes *out);
/* Of registers or memory, and outside any group. */
bool ptx_is_declaration(const struct ptx_statement *statement);

/* Finds the next register or symbol from `*at`, and moves that past it. */
bool ptx_next_name(const char **at, struct view *name);
void ptx_add_names(struct arena *arena, struct dictionary *names, const char *text);
bool ptx_names_any(const char *text, const struct dictionary *names);
bool ptx_name_is(struct view name, const char *text);
/* Whether the opcode is one of the words, with any modifiers. */
bool ptx_opcode_among(const char *opcode, const char *words);
/* Whether its result depends on its operands alone, but for a carry. */
bool ptx_is_arithmetic(const char *opcode);
/* Whether the text has ".modifier" whole. */
bool ptx_has(const char *text, const char *modifier);
/* The elements of "{a, b}", or else the operand alone. */
struct strings ptx_elements(struct arena *arena, const char *operand);
/* Reads "[base]" or "[base+offset]". */
bool ptx_read_address(const char *operand, struct view *base, long *offset);

/* A type such as "u32". `kind` is its letter, or 0 for what is no plain type. A predicate has 1
 * bit.
 */
struct ptx_type {
    char kind;
    unsigned bits;
};

struct ptx_type ptx_type_of(const char *text);
struct ptx_type ptx_last_type(const char *opcode);

/* The registers that a body declares outside its groups. Free it with dictionary_free. */
struct dictionary ptx_list_registers(struct arena *arena, const struct ptx_body *body);
/* A `kind` of 0 if the name is not among them. */
struct ptx_type ptx_register_type(const struct dictionary *registers, struct view name);

#endif
