// A hash with 2,048 rounds in a row, which comes to over 10,000 instructions.
#define ROUND(k) a = (a ^ a >> 15) * 0x2c1b3c6du + b; b = rotate(b, 7u) + (a ^ (k));
#define TIMES_4(f, k) f(4 * (k)) f(4 * (k) + 1) f(4 * (k) + 2) f(4 * (k) + 3)
#define ROUNDS_4(k) ROUND(4 * (k)) ROUND(4 * (k) + 1) ROUND(4 * (k) + 2) ROUND(4 * (k) + 3)
#define ROUNDS_16(k) ROUNDS_4(4 * (k)) ROUNDS_4(4 * (k) + 1) ROUNDS_4(4 * (k) + 2) ROUNDS_4(4 * (k) + 3)
#define ROUNDS_64(k) TIMES_4(ROUNDS_16, k)
#define ROUNDS_256(k) ROUNDS_64(4 * (k)) ROUNDS_64(4 * (k) + 1) ROUNDS_64(4 * (k) + 2) ROUNDS_64(4 * (k) + 3)

kernel void rounds(global uint *hashes)
{
    uint a = get_global_id(0), b = 1;
    ROUNDS_256(0) ROUNDS_256(1) ROUNDS_256(2) ROUNDS_256(3)
    ROUNDS_256(4) ROUNDS_256(5) ROUNDS_256(6) ROUNDS_256(7)
    hashes[get_global_id(0)] = a ^ b;
}
