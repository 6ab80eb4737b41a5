#include "commands.h"
#include "common/tool.h"

static const struct tool_command commands[] = {
    {"simulate", "Make events with complete truth", command_simulate},
    {"detector", "List the built-in detectors, or print one as JSON", command_detector},
    {0},
};

int main(int argc, char **argv)
{
    return tool_main("gpurtc-track", "Find and fit the tracks of charged particles.", commands,
                     argc, argv);
}
