struct Item { float3 at; uint tag; };

[[vk::binding(0)]] StructuredBuffer<Item> items;
[[vk::binding(1)]] RWStructuredBuffer<float> lengths;
[[vk::binding(2)]] cbuffer Settings { float gain; uint count; };

groupshared float tile[32];

float squared(float3 v) {
    float sum = dot(v, v);
    return sum;
}

[numthreads(32, 1, 1)]
void measure(uint3 id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    float own = squared(items[id.x].at) * gain;
    tile[lane] = own;
    GroupMemoryBarrierWithGroupSync();
    if (id.x < count)
        lengths[id.x] = tile[31 - lane] + items[id.x].tag;
}
