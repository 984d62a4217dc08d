#include <recipe.h>

template <int TIMES>
__global__ void gather(int *out, const int *saved, const char *text, const unsigned short *counted,
                       const unsigned short *later, const int *absent, const float *noise,
                       const char *dice, char *spare, Recipe recipe)
{
    extern __shared__ int row[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    row[threadIdx.x] = TIMES * saved[i] + text[i] + counted[i] * later[i] + (absent != nullptr);
    __syncthreads();
    int extra = recipe.sign * recipe.steps[1] * (recipe.twice ? 2 : 1) * recipe.gain;
    out[i] = row[threadIdx.x] + extra + DEFINED + FLAGGED;
}
