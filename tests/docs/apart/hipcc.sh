# shellcheck shell=bash
# The program runs on the stand-in for HIP's runtime, which leaves the code that it was given.
needs hipcc make llvm-objdump
runtime=$TEST_BUILD_DIR/tests/cc/hip
cat >app.hip <<'END'
#include <hip/hip_runtime.h>
extern "C" __global__ void divide(float *x) { x[0] = x[1] / x[2]; }
int main() { divide<<<1, 1>>>(nullptr); }
END
cat >Makefile <<END
app: app.o ; c++ app.o -o app -L$runtime -Wl,-rpath,$runtime -lamdhip64
app.o: app.hip ; \$(CXX) \$(CXXFLAGS) -c app.hip
END

# Only strict code divides exactly.
finish() { [[ $(llvm-objdump -d --mcpu=gfx90a launched.hsaco) == *v_div_fixup_f32* ]]; }
