/* Helpers of the kind that programs keep beside their kernels. */
#ifndef MIXED_HELPERS_H
#define MIXED_HELPERS_H

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/time.h>

template <typename T> void check(T result, const char *call, int line)
{
    if (result) {
        fprintf(stderr, "%s failed at line %d: %s\n", call, line, cudaGetErrorName(result));
        exit(EXIT_FAILURE);
    }
}
#define CHECK(call) check((call), #call, __LINE__)

class Timer
{
  public:
    Timer() : running{false}, total(0)
    {
    }
    virtual ~Timer()
    {
    }
    virtual void start();

  private:
    bool running;
    double total;
    struct timeval started;
};

inline void Timer::start()
{
    gettimeofday(&started, nullptr);
}

struct Settings {
    FILE *log;
    cudaStream_t stream;
};
typedef Settings *SettingsHandle;
using Clock = std::chrono::steady_clock;

#endif
