/* The flags that people paste, and what each means here. Only options*.c include this. */
#ifndef GPURTC_REQUEST_OPTIONS_TABLE_H
#define GPURTC_REQUEST_OPTIONS_TABLE_H

#include "request/options.h"

enum flag_form {
    FORM_BARE,     /* -G */
    FORM_VALUE,    /* -std=c++17, -std c++17 */
    FORM_OPTIONAL, /* -Werror, -Werror=reorder, -Werror all-warnings */
    FORM_JOINED,   /* -Idir, -I=dir, -I dir */
    FORM_PREFIX    /* -Wall, -Wextra and whatever else starts like them */
};

enum flag_action {
    ACTION_SPELL, /* only its spellings */
    ACTION_MATH,  /* the same, and strict mode removes them */
    ACTION_FAST_MATH,
    ACTION_NO_FAST_MATH,
    ACTION_DEFINE,
    ACTION_UNDEFINE,
    ACTION_FOLDER,
    ACTION_FORCE_INCLUDE,
    ACTION_TARGETS,
    ACTION_GENCODE,
    ACTION_RDC,
    ACTION_NO_RDC,
    ACTION_PTXAS,
    ACTION_LLVM,
    ACTION_NOTHING,
    ACTION_REFUSE
};

/* Each list is words with a space between them. */
struct flag_rule {
    const char *names;
    enum flag_form form;
    const char *values; /* the rule is for these alone; NULL for any */
    enum flag_action action;
    /* For NVRTC, hipRTC and OpenCL. The flag's value follows a final '='; "" is the default. */
    const char *cuda, *hip, *opencl;
    const char *reason; /* completes "FLAG ...": the note, or why it is refused */
};

/* The first rule that matches a flag applies. */
extern const struct flag_rule flag_rules[];
extern const size_t flag_rule_count;

/* ptxas and LLVM have options that open files, so only those that start like these pass. */
extern const char safe_ptxas_options[];
extern const char safe_llvm_options[];

const char *flag_spelling(const struct flag_rule *rule, gpurtc_backend backend);
/* Moves `*list` past its next word. False at the end, and for a NULL list. */
bool words_next(const char **list, struct view *word);
bool words_contain(const char *list, const char *word);

#endif
