/* Each two kernels in a row share something that one can write, and nothing with the others. */
__device__ int in_assembly;
__global__ void assembly_write()
{
    asm volatile("red.global.add.s32 [in_assembly], 1;");
}
__global__ void assembly_read(int *x)
{
    *x = in_assembly;
}

struct Counter {
    mutable int count;
};
__device__ const Counter counters[1] = {};
__global__ void mutable_write()
{
    counters[0].count++;
}
__global__ void mutable_read(int *x)
{
    *x = counters[0].count;
}

__device__ const char *&label()
{
    static const char *text;
    return text;
}
__global__ void local_write()
{
    label() = "x";
}
__global__ void local_read(int *x)
{
    *x = *label();
}

#define INPUT const float *
__device__ INPUT input;
__global__ void pointer_write(float *x)
{
    input = x;
}
__global__ void pointer_read(int *x)
{
    *x = *input;
}

__device__ const int (*rows)[4];
__global__ void rows_write()
{
    rows = nullptr;
}
__global__ void rows_read(int *x)
{
    *x = rows[0][0];
}

#ifndef WRITABLE
#define SPACE __constant__
#else
#define SPACE __device__
#endif
SPACE int chosen;
__global__ void chosen_address(const int **x)
{
    *x = &chosen;
}
__global__ void chosen_read(int *x)
{
    *x = chosen;
}

#define DRAW(x)           \
    do {                  \
        static int drawn; \
        x = drawn++;      \
    } while (0)
__device__ void draw(int &x)
{
    DRAW(x);
}
__global__ void draw_once(int *x)
{
    draw(*x);
}
__global__ void draw_again(int *x)
{
    draw(*x);
}
