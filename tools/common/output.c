#include "common/output.h"
#include "common/tool.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The temporaries that are open, for a program that is interrupted or exits early to remove. */
static _Atomic(char *) temporaries[OUTPUT_LIMIT];

static void remove_temporaries(void)
{
    for (size_t i = 0; i < OUTPUT_LIMIT; i++) {
        const char *name = atomic_exchange(&temporaries[i], NULL);
        if (name)
            unlink(name);
    }
}

static void end_by_signal(int number)
{
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that is ignored, as under nohup, stays so. */
static void arrange_removal(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ};
    static bool is_arranged;
    if (is_arranged)
        return;
    is_arranged = true;
    atexit(remove_temporaries);
    for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++)
        if (signal(signals[i], end_by_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

static void replace_temporary(char *old, char *new)
{
    for (size_t i = 0; i < OUTPUT_LIMIT; i++)
        if (atomic_compare_exchange_strong(&temporaries[i], &(char *){old}, new))
            return;
}

static void release(struct output *output)
{
    replace_temporary(output->temporary, NULL);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

static gpurtc_status fail(struct output *output, gpurtc_error **error)
{
    gpurtc_error_set(error, GPURTC_ERROR_IO, NULL, "cannot write %s: %s", output->path,
                     strerror(errno));
    output_discard(output);
    return GPURTC_ERROR_IO;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static FILE *open_temporary(struct output *output, mode_t mode)
{
    char *name = tool_format("%s.tmp-XXXXXX", output->path);
    int descriptor = mkstemp(name);
    if (descriptor < 0) {
        free(name);
        return NULL;
    }
    output->temporary = name;
    arrange_removal();
    replace_temporary(NULL, name);
    fchmod(descriptor, mode);
    return tool_need(fdopen(descriptor, "w"));
}

/* A terminal or /dev/null can take two outputs at once. */
bool output_is_stdout(const char *path)
{
    struct stat named, standard;
    if (strcmp(path, "-") == 0)
        return true;
    return stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           !S_ISCHR(named.st_mode) && named.st_dev == standard.st_dev &&
           named.st_ino == standard.st_ino;
}

gpurtc_status output_open(struct output *output, const char *path, gpurtc_error **error)
{
    *output = (struct output){0};
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (!*path)
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, NULL, "an output's name is empty");
    if (output_is_stdout(path)) {
        output->path = tool_format("the standard output");
        output->stream = stdout;
    } else if (exists && !S_ISREG(file.st_mode)) {
        output->path = tool_format("%s", path);
        output->stream = fopen(path, "we");
    } else {
        /* A link stays a link: the file that it points to is what gets replaced. */
        output->path = realpath(path, NULL);
        if (!output->path)
            output->path = tool_format("%s", path);
        /* A rename would replace even a file that its owner has protected. */
        if (!exists || access(path, W_OK) == 0)
            output->stream = open_temporary(output, exists ? file.st_mode & 0777 : new_file_mode());
    }
    return output->stream ? GPURTC_OK : fail(output, error);
}

gpurtc_status output_commit(struct output *output, gpurtc_error **error)
{
    FILE *stream = output->stream;
    if (fflush(stream) != 0 || ferror(stream))
        return fail(output, error);
    output->stream = NULL;
    if (stream != stdout && fclose(stream) != 0)
        return fail(output, error);
    if (output->temporary && rename(output->temporary, output->path) != 0)
        return fail(output, error);
    release(output);
    return GPURTC_OK;
}

void output_discard(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    release(output);
}
