#version 450

layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { int data[]; };
layout(binding = 1) buffer Pairs { vec2 pairs[]; };

struct Walk { int steps; bool is_odd; double peak; ivec2 ends; };

int calls = 0;

int advance(int n) {
    calls++;
    if (n % 2 == 0)
        return n / 2;
    return 3 * n + 1;
}

void walk(int start, const int limit, out Walk seen) {
    seen = Walk(0, start % 2 == 1, double(start), ivec2(start, 0));
    int n = start;
    while (n != 1) {
        if (seen.steps == limit)
            break;
        n = advance(n);
        seen.peak = max(seen.peak, double(n));
        seen.steps++;
    }
    seen.ends.y = n;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    Walk seen;
    walk(data[i], 20, seen);
    int total = advance(seen.steps);
    for (int k = 0; k < 3; k++) {
        if (k == 1)
            continue;
        total += k;
    }
    for (int k = 10; k < 12; k++) {
        int total = k * 2;
        calls += total;
    }
    switch (i % 3) {
    case 0:
        total += 1000;
    case 1:
        total += 100;
        break;
    default:
        total = -total;
    }
    mat2 m = mat2(1, 2, 3, float(i));
    float whole;
    float part = modf(float(seen.peak) / 8.0, whole);
    m[i % 2].y += part;
    pairs[i] = m * vec2(whole, 1);
    pairs[i].x += 0.5;
    data[i] = total + 10000 * calls;
}
