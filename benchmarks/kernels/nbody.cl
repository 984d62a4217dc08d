// The pull of all bodies on each. A body is a position and a mass.
kernel void nbody(global const float4 *bodies, global float4 *pulls, int n)
{
    float3 here = bodies[get_global_id(0)].xyz, pull = 0;
    for (int i = 0; i < n; ++i) {
        float3 d = bodies[i].xyz - here;
        float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
        pull += d * (bodies[i].w * inverse * inverse * inverse);
    }
    pulls[get_global_id(0)] = (float4)(pull, 0);
}
