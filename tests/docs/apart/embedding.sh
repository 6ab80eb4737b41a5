# shellcheck shell=bash
needs nvcc
export RUNS=1
shortens tools/bench/embed/scaling.py plain
mkdir -p build/tools/embed
ln -s "$(command -v gpurtc-embed)" build/tools/embed

shortens tools/bench/embed/survey.py --count 1
echo '__global__ void step(float *x) { *x += 1; }' >step.cu
jq -n '[{directory: env.PWD, file: "step.cu", command: "nvcc -c step.cu"}]' >compile_commands.json

# The survey itself fails unless the file passes.
finish() { grep -E '^plain( +[0-9.]+s){2} +[0-9.]+$' printed; }
