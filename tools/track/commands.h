/* Each takes its own arguments and returns the exit status. */
#ifndef TRACK_COMMANDS_H
#define TRACK_COMMANDS_H

int command_run(int argc, char **argv);
int command_demo(int argc, char **argv);
int command_simulate(int argc, char **argv);
int command_score(int argc, char **argv);
int command_bench(int argc, char **argv);
int command_tune(int argc, char **argv);
int command_detector(int argc, char **argv);

#endif
