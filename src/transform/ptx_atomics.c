/* Joining atomic sums. The GPU does those on one address one after another, so a run of lanes with
 * the same address adds up its values first, and its first lane does one atomic for all. */
#include "transform/ptx_variant.h"

#include "base/list.h"
#include "bundle/lexer.h"

enum {
    WARP = 32
};

/* From `key` and `is_first`, sets `is_first` and how many lanes of the run follow. An idle lane
 * ends a run. */
static const char finding_runs[] =
    "activemask.b32 _active; mov.b64 {_low, _high}, _key;"
    "shfl.sync.up.b32 _low, _low, 1, 0, _active; shfl.sync.up.b32 _high, _high, 1, 0, _active;"
    "mov.b64 _other, {_low, _high}; mov.u32 _high, %lanemask_eq; shl.b32 _low, _active, 1;"
    "and.b32 _low, _low, _high; setp.eq.or.u32 _is_first, _low, 0, _is_first;"
    "setp.ne.or.u64 _is_first, _other, _key, _is_first;"
    "vote.sync.ballot.b32 _low, _is_first, _active; not.b32 _high, _active;"
    "or.b32 _low, _low, _high; shr.u32 _low, _low, 1; or.b32 _low, _low, 0x80000000;"
    "mov.u32 _high, %laneid; shr.u32 _low, _low, _high; brev.b32 _low, _low;"
    "clz.b32 _followers, _low;";

struct dictionary ptx_list_used(struct arena *arena, const struct ptx_body *body)
{
    struct dictionary used = {0};
    for (const struct ptx_statement *each = body->statements; each < body->statements + body->count;
         each++)
        for (size_t n = ptx_opcode_among(each->word, "atom"); n < each->operands.count; n++)
            ptx_add_names(arena, &used, each->operands.items[n]);
    return used;
}

/* 0 unless it is a plain sum whose result nothing uses. */
static unsigned kind_of(const struct ptx_statement *statement, const struct dictionary *used)
{
    struct ptx_type type = ptx_last_type(statement->word);
    if (statement->depth || statement->guard || statement->operands.count != 3 || type.bits < 32 ||
        *statement->operands.items[2] == '{' ||
        !text_matches(view_of_text(statement->word),
                      "atom.add.* atom.global.add.* atom.shared.add.*") ||
        ptx_names_any(statement->operands.items[0], used))
        return 0;
    return type.kind == 'f' ? SUMS_OF_FLOATS : SUMS_OF_INTEGERS;
}

unsigned ptx_find_sums(struct arena *arena, const struct ptx_body *body)
{
    struct dictionary used = ptx_list_used(arena, body);
    unsigned kinds = 0;
    bool has_fence = false; /* which only its own thread's atomic can follow as a signal */
    for (size_t i = 0; i < body->count; i++) {
        kinds |= kind_of(&body->statements[i], &used);
        has_fence |= ptx_opcode_among(body->statements[i].word, "fence membar");
    }
    dictionary_free(&used);
    return has_fence ? 0 : kinds;
}

static void write_key(const struct dictionary *registers, const char *address, struct bytes *out)
{
    struct view base = {0};
    unsigned bits = ptx_next_name(&address, &base) ? ptx_register_type(registers, base).bits : 0;
    if (bits)
        bytes_format(out, "%s _key, %.*s;", bits == 64 ? "mov.b64" : "cvt.u64.u32", (int)base.size,
                     (const char *)base.data);
    else
        bytes_append_text(out, "mov.b64 _key, 0;");
}

static void write_step(const char *type, unsigned bits, unsigned distance, struct bytes *out)
{
    if (bits == 64)
        bytes_format(out,
                     "mov.b64 {_low, _high}, _sum; shfl.sync.down.b32 _low, _low, %u, 31, _active;"
                     "shfl.sync.down.b32 _high, _high, %u, 31, _active;"
                     "mov.b64 _more, {_low, _high};",
                     distance, distance);
    else
        bytes_format(out, "shfl.sync.down.b32 _more, _sum, %u, 31, _active;", distance);
    bytes_format(out, "setp.ge.u32 _adds, _followers, %u; @_adds add%s _sum, _sum, _more;",
                 distance, type);
}

/* The last barrier orders the atomic before whatever the other lanes do next. */
static struct ptx_body read_joined(struct arena *arena, const struct dictionary *registers,
                                   const struct ptx_statement *atomic)
{
    const char *type = strrchr(atomic->word, '.'), *address = atomic->operands.items[1];
    unsigned bits = ptx_last_type(atomic->word).bits;
    struct bytes text = {0};
    bytes_format(&text,
                 "{ .reg .b32 _active, _followers, _low, _high; .reg .b64 _key, _other;"
                 ".reg .pred _is_first, _adds; .reg .b%u _sum, _more; mov%s _sum, %s;",
                 bits, type, atomic->operands.items[2]);
    write_key(registers, address, &text);
    /* Every lane's stack has the same generic address. */
    bool is_global = ptx_has(atomic->word, "global");
    bytes_append_text(&text, is_global || ptx_has(atomic->word, "shared")
                                 ? "mov.pred _is_first, 0;"
                                 : "isspacep.local _is_first, _key;");
    bytes_append_text(&text, finding_runs);
    if (is_global && strcmp(type, ".f32") == 0)
        type = ".ftz.f32"; /* as the atomic is */
    for (unsigned distance = 1; distance < WARP; distance *= 2)
        write_step(type, bits, distance, &text);
    bytes_format(&text, "@_is_first red%s %s, _sum; bar.warp.sync _active; }",
                 atomic->word + strlen("atom"), address);
    arena->failed |= text.failed;
    struct ptx_body joined = ptx_read_body(arena, bytes_text(&text));
    bytes_free(&text);
    return joined;
}

struct ptx_body ptx_join_sums(struct arena *arena, const struct ptx_body *body, unsigned kinds)
{
    struct dictionary used = ptx_list_used(arena, body);
    struct dictionary registers = ptx_list_registers(arena, body);
    struct ptx_body out = {0};
    for (const struct ptx_statement *each = body->statements; each < body->statements + body->count;
         each++)
        if (kind_of(each, &used) & kinds)
            ptx_append(arena, &out, read_joined(arena, &registers, each));
        else
            LIST_ADD(arena, out.statements, out.count, *each);
    dictionary_free(&registers);
    dictionary_free(&used);
    return out;
}
