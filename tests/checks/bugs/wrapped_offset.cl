// The product overflows before it is widened.
kernel void pick(global const char* x, global char* out, int row, int pitch, long rebate) {
#ifdef FIXED
    const long offset = (long)row * pitch - rebate;
#else
    const long offset = (int)((uint)row * (uint)pitch);  // ALSO
#endif
    out[get_global_id(0)] = x[offset + get_global_id(0)];  // FOUND
}
