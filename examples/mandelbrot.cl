// Escape times over the square from -2 - 1.5i to 1 + 1.5i. Neighbouring lanes diverge.
// Without contraction every product is rounded, so any IEEE 754 machine gives the same counts.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global int *counts, int width, float step, int limit)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float c_re = x * step - 2.0f;
    float c_im = y * step - 1.5f;

    float re = 0.0f, im = 0.0f;
    int count = 0;
    while (count < limit && re * re + im * im <= 4.0f) {
        float next_re = re * re - im * im + c_re;
        im = 2.0f * re * im + c_im;
        re = next_re;
        count++;
    }
    counts[y * width + x] = count;
}
