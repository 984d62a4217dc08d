// How many steps each number takes to reach 1.
kernel void collatz(global int *steps)
{
    int count = 0;
    for (ulong n = get_global_id(0) + 1; n != 1; ++count)
        n = n % 2 ? 3 * n + 1 : n / 2;
    steps[get_global_id(0)] = count;
}
