/* Words as a shell would split them, with nothing expanded.
 *
 *   line  = words, with blanks or a backslash and a line end between them
 *   word  = pieces: a character, \ and any character, '...', or "..." in which \ escapes " and \
 */
#include "request/options.h"

#include <string.h>

#define BLANKS " \t\r\n"

/* The length of the backslash and line end that `text` starts with, else 0. */
static size_t continuation(const char *text)
{
    if (text[0] != '\\')
        return 0;
    return text[1] == '\n' ? 2 : text[1] == '\r' && text[2] == '\n' ? 3 : 0;
}

static const char *skip_blanks(const char *text)
{
    do
        text += continuation(text);
    while (*(text += strspn(text, BLANKS)) && continuation(text));
    return text;
}

static bool is_escape(const char *text, char quote)
{
    if (text[0] != '\\' || !text[1])
        return false;
    return !quote || (quote == '"' && (text[1] == '"' || text[1] == '\\'));
}

/* Copies one word and its NUL, and moves both cursors. Returns the quote left open, else 0. */
static char copy_word(const char **in, char **out)
{
    const char *next = *in;
    char quote = 0;
    for (; *next && (quote || !(strchr(BLANKS, *next) || continuation(next))); next++) {
        if (is_escape(next, quote))
            *(*out)++ = *++next;
        else if (*next == quote)
            quote = 0;
        else if (!quote && (*next == '"' || *next == '\''))
            quote = *next;
        else
            *(*out)++ = *next;
    }
    *(*out)++ = '\0';
    *in = next;
    return quote;
}

gpurtc_status options_split(struct arena *arena, const char *line, struct strings *words,
                            gpurtc_error **error)
{
    char *out = arena_array(arena, strlen(line) + 1, 1);
    if (!out)
        return FAIL_MEMORY(error);
    for (const char *in = skip_blanks(line); *in; in = skip_blanks(in)) {
        strings_add(arena, words, out);
        char quote = copy_word(&in, &out);
        if (quote)
            return FAIL(error, GPURTC_ERROR_ARGUMENT, "a %c is not closed in the options: %s",
                        quote, line);
    }
    return arena->failed ? FAIL_MEMORY(error) : GPURTC_OK;
}
