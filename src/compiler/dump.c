/* GPURTC_DUMP_DIR: a folder for each compile, with what went in and what came out. */
#include "compiler/backend.h"

#include "base/file.h"
#include "base/settings.h"

#include <string.h>

static const char *dump_folder(struct job *job)
{
    struct digest digest;
    char text[DIGEST_TEXT_SIZE];
    if (!settings_get()->dump_dir || !request_digest(job->request, &digest))
        return NULL;
    char *name = (char *)arena_format(&job->arena, "%.64s-%s-%.12s", job->request->name,
                                      job->request->target.name, digest_text(&digest, text));
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    return arena_format(&job->arena, "%s/%s", settings_get()->dump_dir, name);
}

static void write_file(struct job *job, const char *folder, const char *name, struct view contents)
{
    char *path = (char *)arena_format(&job->arena, "%s/%s", folder, name);
    if (job->arena.failed)
        return;
    /* A header's name may climb out of the folder. */
    for (char *dots = path + strlen(folder); (dots = strstr(dots, "../"));)
        dots[0] = dots[1] = '_';
    char *slash = strrchr(path, '/');
    *slash = '\0';
    int failure = file_make_folders(path, 0777);
    *slash = '/';
    if (!failure)
        failure = file_replace(path, contents, 0666);
    if (failure && !job->notice)
        job->notice = arena_format(&job->arena, "GPURTC_DUMP_DIR: cannot write in %s: %s",
                                   settings_get()->dump_dir, strerror(failure));
}

static void write_sources(struct job *job, const char *folder, const struct rendered_file *files,
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        write_file(job, folder, arena_format(&job->arena, "sources/%s", files[i].name),
                   files[i].text);
}

void dump_inputs(struct job *job)
{
    const char *folder = dump_folder(job);
    if (!folder)
        return;
    write_sources(job, folder, job->rendering->mains, job->rendering->main_count);
    write_sources(job, folder, job->rendering->headers, job->rendering->header_count);
}

void dump_outputs(struct job *job)
{
    const char *folder = dump_folder(job);
    if (!folder)
        return;
    struct bytes command = {0};
    bytes_format(&command, "# %s\n", job->binary.compiler);
    for (size_t i = 0; i < job->command.count; i++)
        bytes_format(&command, "%s\n", job->command.items[i]);
    write_file(job, folder, "command.txt", bytes_view(&command));
    bytes_free(&command);
    write_file(job, folder, "log.txt", bytes_view(&job->log));
    if (job->code.size)
        write_file(job, folder,
                   arena_format(&job->arena, "code.%s", binary_format_name(job->binary.format)),
                   bytes_view(&job->code));
}
