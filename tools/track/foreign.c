#include "foreign.h"

#include "memory.h"

#include <fnmatch.h>
#include <string.h>

#define SIGNATURE(text) text, sizeof(text) - 1

static const char READ_IN_PYTHON[] =
    "track it with the Python package, 'python -m gpurtc.track', or save it as CSV";
static const char WRITE_IN_PYTHON[] =
    "end the name in .csv or .csv.gz, or use the Python package, 'python -m gpurtc.track'";
static const char SAVE_AS_CSV[] = "save it as CSV in UTF-8, plain or compressed with gzip";
static const char WRITE_TEXT[] = "tables are written as .csv or .csv.gz, and plots as .svg";
static const char UNPACK[] = "unpack it, or pipe it in as -; only gzip is read directly";
static const char PACK[] = "end the name in .gz for gzip, or pipe the output from -";

static const struct foreign_format formats[] = {
    {"a Parquet file", SIGNATURE("PAR1"), "*.@(parquet|parq|pq)", READ_IN_PYTHON, WRITE_IN_PYTHON},
    {"an Arrow file", SIGNATURE("ARROW1"), "*.@(arrow|feather|ipc)", READ_IN_PYTHON,
     WRITE_IN_PYTHON},
    {"an Arrow stream", SIGNATURE("\xff\xff\xff\xff"), "*.arrows", READ_IN_PYTHON, WRITE_IN_PYTHON},
    {"a ROOT file", SIGNATURE("root\0"), "*.root", READ_IN_PYTHON, WRITE_IN_PYTHON},
    {"a NumPy file", SIGNATURE("\x93NUMPY"), "*.npy", READ_IN_PYTHON, WRITE_IN_PYTHON},
    {"a NumPy archive", SIGNATURE(""), "*.npz", READ_IN_PYTHON, WRITE_IN_PYTHON},
    {"an HDF5 file", SIGNATURE("\x89HDF"), "*.@(h5|hdf5)", SAVE_AS_CSV, WRITE_TEXT},
    {"a workbook or a zip archive", SIGNATURE("PK\3\4"), "*.@(xls|xlsx|ods|zip)", SAVE_AS_CSV,
     WRITE_TEXT},
    {"a Zstandard file", SIGNATURE("\x28\xb5\x2f\xfd"), "*.zst", UNPACK, PACK},
    {"an xz file", SIGNATURE("\3757zXZ"), "*.xz", UNPACK, PACK},
    {"a bzip2 file", SIGNATURE("BZh"), "*.bz2", UNPACK, PACK},
    {"a picture other than SVG", SIGNATURE("\x89PNG"), "*.@(png|jpg|jpeg|pdf|eps)", SAVE_AS_CSV,
     WRITE_TEXT},
};

/* A zip archive whose first member, named from byte 30, is an array. */
static bool is_numpy_archive(const char *bytes, size_t size)
{
    enum {
        NAME_SIZE_AT = 26,
        NAME_AT = 30
    };
    if (size < NAME_AT || memcmp(bytes, "PK\3\4", 4) != 0)
        return false;
    size_t end = NAME_AT + (unsigned char)bytes[NAME_SIZE_AT];
    return end <= size && memcmp(bytes + end - 4, ".npy", 4) == 0;
}

const struct foreign_format *foreign_format_of_bytes(const char *bytes, size_t size)
{
    if (is_numpy_archive(bytes, size))
        return foreign_format_of_name(".npz");
    /* Each of them holds a zero byte early on, and a table whose title is "PAR1" does not. */
    if (!memchr(bytes, 0, size))
        return NULL;
    for (const struct foreign_format *format = formats; format < formats + LENGTH(formats);
         format++)
        if (format->signature_size > 0 && size >= format->signature_size &&
            memcmp(bytes, format->signature, format->signature_size) == 0)
            return format;
    return NULL;
}

const struct foreign_format *foreign_format_of_name(const char *path)
{
    const struct foreign_format *found = NULL;
    for (size_t i = 0; i < LENGTH(formats) && !found; i++) {
        char *pattern = tool_format("%s?(.gz)", formats[i].extensions);
        if (fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            found = &formats[i];
        free(pattern);
    }
    return found;
}
