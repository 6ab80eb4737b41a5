#include "commands.h"
#include "common/tool.h"

static const struct tool_command commands[] = {
    {"run", "Find and fit the tracks in files of hits", command_run},
    {"demo", "Simulate, compile, track, score and draw one event", command_demo},
    {"simulate", "Make events with complete truth", command_simulate},
    {"score", "Compare tracks with the truth", command_score},
    {"bench", "Measure latency, throughput, kernels and memory", command_bench},
    {"tune", "Find the fastest launch bounds for this device", command_tune},
    {"detector", "List the built-in detectors, or print one as JSON", command_detector},
    {0},
};

int main(int argc, char **argv)
{
    return tool_main("gpurtc-track", "Find and fit the tracks of charged particles.", commands,
                     argc, argv);
}
