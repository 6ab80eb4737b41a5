#include "transform/ptx.h"

#include "base/list.h"
#include "bundle/lexer.h"

#include <stdlib.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$" DIGITS
/* These stand for the comments around an asm statement, once the others are gone. */
#define ASM_OPEN '\001'
#define ASM_CLOSE '\002'

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *trimmed(struct arena *arena, const char *start, const char *end)
{
    while (start < end && strchr(BLANKS, *start))
        start++;
    while (end > start && strchr(BLANKS, end[-1]))
        end--;
    const char *copy = arena_copy(arena, start, (size_t)(end - start));
    return copy ? copy : "";
}

/* ---- Modules ---- */

/* These end with their line, and have no semicolon. */
static bool is_line_directive(const char *at)
{
    return *at == '.' && text_matches((struct view){at, strcspn(at, BLANKS)},
                                      ".loc .file .version .target .address_size");
}

static const char *without_comments(struct arena *arena, const char *text)
{
    char *bare = arena_array(arena, strlen(text) + 1, 1), *out = bare;
    for (const char *at = text; bare && *at;) {
        bool starts_word = at == text || strchr(BLANKS, at[-1]);
        if (starts_with(at, "// begin inline asm"))
            *out++ = ASM_OPEN;
        else if (starts_with(at, "// end inline asm"))
            *out++ = ASM_CLOSE;
        if ((at[0] == '/' && at[1] == '/') || (starts_word && is_line_directive(at)))
            at = strchrnul(at, '\n');
        else if (at[0] == '/' && at[1] == '*')
            at = strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : "";
        else
            *out++ = *at++;
    }
    return bare ? bare : "";
}

/* The bracket that closes the one at `at`, or the end of the text. */
static const char *find_closing(const char *at)
{
    for (long depth = 0; *at; at++) {
        depth +=
            (*at == '{' || *at == '(' || *at == '[') - (*at == '}' || *at == ')' || *at == ']');
        if (!depth)
            break;
    }
    return at;
}

/* The first of `letters` that is in no brackets, or the end of the text. */
static const char *find_outside(const char *at, const char *letters)
{
    for (; *at && !strchr(letters, *at); at += *at != '\0')
        if (strchr("{([", *at))
            at = find_closing(at);
    return at;
}

/* The first name outside brackets, which hold a function's results and a variable's attributes. */
static const char *name_in_head(struct arena *arena, const char *head)
{
    for (const char *at = head; *at;) {
        const char *bracket = strchrnul(at, '(');
        struct view name;
        if (ptx_next_name(&at, &name) && at <= bracket)
            return trimmed(arena, name.data, at);
        at = find_closing(bracket);
    }
    return "";
}

struct ptx_module ptx_read_module(struct arena *arena, const char *text)
{
    struct ptx_module module = {0};
    for (const char *at = without_comments(arena, text); *(at += strspn(at, BLANKS));) {
        const char *end = find_outside(at, ";{=");
        if (*end == '=')
            end = find_outside(end, ";");
        struct ptx_item item = {.head = trimmed(arena, at, end)};
        if (*end == '{') {
            at = end + 1;
            end = find_closing(end);
            item.body = trimmed(arena, at, end);
        }
        at = end + (*end != '\0');
        if (ptx_has(item.head, "entry"))
            item.kind = PTX_KERNEL;
        else if (ptx_has(item.head, "func"))
            item.kind = PTX_FUNCTION;
        item.name = name_in_head(arena, item.head);
        if (*item.name && (item.kind != PTX_VARIABLE || !item.body))
            LIST_ADD(arena, module.items, module.count, item);
    }
    return module;
}

/* ---- Bodies ---- */

static struct strings split_at_commas(struct arena *arena, const char *text)
{
    struct strings parts = {0};
    for (const char *at = text; *at;) {
        const char *end = find_outside(at, ",");
        strings_add(arena, &parts, trimmed(arena, at, end));
        at = end + (*end != '\0');
    }
    return parts;
}

/* An asm statement may have blanks inside a guard, and before each modifier. */
static const char *without_blanks(struct arena *arena, const char *start, const char *end)
{
    char *copy = arena_array(arena, (size_t)(end - start) + 1, 1), *out = copy;
    for (; copy && start < end; start++)
        if (!strchr(BLANKS, *start))
            *out++ = *start;
    return copy ? copy : "";
}

/* These return where the statement ends. */
static const char *read_instruction(struct arena *arena, const char *at,
                                    struct ptx_statement *statement)
{
    const char *end = strchrnul(at, ';');
    if (*at == '@') {
        const char *name = at + strspn(at, "@!" BLANKS);
        const char *after = name + strspn(name, "%" NAME_LETTERS);
        statement->guard = without_blanks(arena, at + 1, after);
        at = after + strspn(after, BLANKS);
    }
    const char *operands = at;
    do {
        operands += strspn(operands, ".:" NAME_LETTERS);
        operands += strspn(operands, BLANKS);
    } while (*operands == '.');
    statement->word = without_blanks(arena, at, operands);
    statement->operands = split_at_commas(arena, trimmed(arena, operands, end));
    return end;
}

static const char *read_statement(struct arena *arena, const char *at,
                                  struct ptx_statement *statement)
{
    const char *after_name = at + strspn(at, NAME_LETTERS);
    const char *colon = after_name + strspn(after_name, BLANKS);
    if (*at == '{' || *at == ASM_OPEN) {
        *statement = (struct ptx_statement){PTX_OPEN, .word = *at == '{' ? "{" : ""};
        return at;
    }
    if (*at == '}' || *at == ASM_CLOSE) {
        *statement = (struct ptx_statement){PTX_CLOSE, .word = *at == '}' ? "}" : ""};
        return at;
    }
    if (*at == '.') {
        const char *end = strchrnul(at, ';');
        *statement = (struct ptx_statement){PTX_DIRECTIVE, .word = trimmed(arena, at, end)};
        return end;
    }
    if (*colon == ':') {
        *statement = (struct ptx_statement){PTX_LABEL, .word = trimmed(arena, at, after_name)};
        return colon;
    }
    return read_instruction(arena, at, statement);
}

struct ptx_body ptx_read_body(struct arena *arena, const char *text)
{
    struct ptx_body body = {0};
    unsigned depth = 0;
    for (const char *at = text; *(at += strspn(at, ";" BLANKS)); at += *at != '\0') {
        struct ptx_statement statement = {0};
        at = read_statement(arena, at, &statement);
        depth -= statement.kind == PTX_CLOSE && depth;
        statement.depth = depth;
        depth += statement.kind == PTX_OPEN;
        LIST_ADD(arena, body.statements, body.count, statement);
    }
    return body;
}

void ptx_append(struct arena *arena, struct ptx_body *body, struct ptx_body added)
{
    for (size_t i = 0; i < added.count; i++)
        LIST_ADD(arena, body->statements, body->count, added.statements[i]);
}

void ptx_write_statement(const struct ptx_statement *statement, struct bytes *out)
{
    if (statement->guard)
        bytes_format(out, "@%s ", statement->guard);
    bytes_append_text(out, statement->word);
    for (size_t i = 0; i < statement->operands.count; i++)
        bytes_format(out, "%s %s", i ? "," : "", statement->operands.items[i]);
    if (statement->kind == PTX_LABEL)
        bytes_append_text(out, ":");
    else if (statement->kind == PTX_INSTRUCTION || statement->kind == PTX_DIRECTIVE)
        bytes_append_text(out, ";");
    bytes_append_text(out, "\n");
}

void ptx_write_body(const struct ptx_body *body, struct bytes *out)
{
    for (size_t i = 0; i < body->count; i++)
        ptx_write_statement(&body->statements[i], out);
}

bool ptx_is_declaration(const struct ptx_statement *statement)
{
    return statement->kind == PTX_DIRECTIVE && !statement->depth &&
           !ptx_has(statement->word, "pragma");
}

/* ---- Words ---- */

bool ptx_next_name(const char **at, struct view *name)
{
    while (*(*at += strcspn(*at, ".:%" NAME_LETTERS))) {
        *name = (struct view){*at, 1 + strspn(*at + 1, NAME_LETTERS)};
        bool is_name = !strchr(".:" DIGITS, **at);
        *at += name->size;
        if (is_name)
            return true;
    }
    return false;
}

void ptx_add_names(struct arena *arena, struct dictionary *names, const char *text)
{
    struct view name;
    while (ptx_next_name(&text, &name))
        dictionary_enter(names, arena, name, 1);
}

bool ptx_names_any(const char *text, const struct dictionary *names)
{
    struct view name;
    while (ptx_next_name(&text, &name))
        if (dictionary_find(names, name))
            return true;
    return false;
}

bool ptx_name_is(struct view name, const char *text)
{
    return strlen(text) == name.size && memcmp(text, name.data, name.size) == 0;
}

bool ptx_opcode_among(const char *opcode, const char *words)
{
    return text_matches((struct view){opcode, strcspn(opcode, ".")}, words);
}

bool ptx_is_arithmetic(const char *opcode)
{
    return ptx_opcode_among(opcode,
                            "add sub mul mad fma div rem rcp sqrt rsqrt sin cos lg2 ex2 tanh abs "
                            "neg min max cvt cvta setp set selp slct copysign testp popc clz brev "
                            "bfind bfe bfi prmt lop3 shf mul24 mad24 sad dp4a dp2a mov");
}

bool ptx_has(const char *text, const char *modifier)
{
    for (const char *at = text; (at = strchr(at, '.')); at++)
        if (ptx_name_is((struct view){at + 1, strspn(at + 1, NAME_LETTERS)}, modifier))
            return true;
    return false;
}

struct strings ptx_elements(struct arena *arena, const char *operand)
{
    if (*operand != '{')
        return split_at_commas(arena, operand);
    return split_at_commas(arena, trimmed(arena, operand + 1, find_closing(operand)));
}

bool ptx_read_address(const char *operand, struct view *base, long *offset)
{
    const char *at = operand;
    if (*operand != '[' || !ptx_next_name(&at, base))
        return false;
    char *end;
    *offset = strtol(at + strspn(at, "+" BLANKS), &end, 0);
    return end[strspn(end, BLANKS)] == ']';
}

struct ptx_type ptx_type_of(const char *text)
{
    struct view word = {text, strspn(text, NAME_LETTERS)};
    if (ptx_name_is(word, "pred"))
        return (struct ptx_type){'p', 1};
    if (!text_matches(word, "b8 b16 b32 b64 s8 s16 s32 s64 u8 u16 u32 u64 f32 f64"))
        return (struct ptx_type){0};
    return (struct ptx_type){*text, (unsigned)strtoul(text + 1, NULL, 10)};
}

struct ptx_type ptx_last_type(const char *opcode)
{
    const char *dot = strrchr(opcode, '.');
    return ptx_type_of(dot ? dot + 1 : "");
}

/* ---- Registers ---- */

/* "%r<9>" declares %r0 to %r8, and is entered as "%r". */
struct declared {
    struct ptx_type type;
    unsigned long count;
};

struct dictionary ptx_list_registers(struct arena *arena, const struct ptx_body *body)
{
    struct dictionary registers = {0};
    for (size_t i = 0; i < body->count; i++) {
        const struct ptx_statement *each = &body->statements[i];
        if (each->kind != PTX_DIRECTIVE || each->depth || !starts_with(each->word, ".reg"))
            continue;
        struct view name;
        for (const char *at = each->word; ptx_next_name(&at, &name);) {
            struct declared *entry = dictionary_enter(&registers, arena, name, sizeof *entry);
            if (entry)
                *entry = (struct declared){ptx_last_type(each->word),
                                           *at == '<' ? strtoul(at + 1, NULL, 10) : 0};
        }
    }
    return registers;
}

struct ptx_type ptx_register_type(const struct dictionary *registers, struct view name)
{
    const char *letters = name.data;
    struct view stem = name;
    while (stem.size && strchr(DIGITS, letters[stem.size - 1]))
        stem.size--;
    const struct declared *found = dictionary_find(registers, name);
    if (found && !found->count)
        return found->type;
    found = stem.size < name.size ? dictionary_find(registers, stem) : NULL;
    bool is_declared = found && strtoul(letters + stem.size, NULL, 10) < found->count;
    return is_declared ? found->type : (struct ptx_type){0};
}
