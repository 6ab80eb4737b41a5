__global__ void sound(int *values)
{
    values[0] = 1;
}

/* For compute-sanitizer to find: it must name line 9 of this file. */
__global__ void write_past_end(int *values, int count)
{
    values[count] = 1;
}
