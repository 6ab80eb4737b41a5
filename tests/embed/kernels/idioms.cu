/* Host code as applications write it, around kernels that use some of the same words. */
#include <iostream>
#include <map>
#include <vector>

#define TWO_PI (2 * M_PI + FLT_EPSILON)

using namespace std;
using std::map;
using std::vector;

struct Shape {
    using Corners = std::vector<std::map<int, float>>;
    static std::vector<Shape *> all;
    Corners corners() const;
    __device__ virtual float area() const = 0;
    virtual void describe() const
    {
        std::cout << "a shape" << std::endl;
    }
    virtual int sides() const
    {
        return vector<int>(3).size();
    }
};

__global__ void side(Shape **shapes, const int *map, float *x)
{
    *x = std::sqrt(shapes[*map]->area()) * TWO_PI / RAND_MAX;
    *x = std::min(*x, std::numeric_limits<float>::max());
}

int main()
try {
    side<<<1, 1>>>(nullptr, nullptr, nullptr);
} catch (...) {
    return 1;
}
