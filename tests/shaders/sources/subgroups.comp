#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require

layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) writeonly buffer Y { int y[][10]; };

void main() {
    const uint i = gl_GlobalInvocationID.x;
    const int v = x[i];
    y[i][0] = subgroupAdd(v);
    y[i][1] = subgroupExclusiveAdd(v);
    y[i][2] = int(subgroupMax(float(v)));
    y[i][3] = subgroupClusteredMin(v, 8);
    y[i][4] = subgroupShuffle(v, gl_SubgroupSize - 1 - gl_SubgroupInvocationID);
    y[i][5] = subgroupShuffleXor(v, 16);
    y[i][6] = int(subgroupBallotBitCount(subgroupBallot(v > 0)));
    y[i][7] = int(subgroupAny(v > 95));
    y[i][8] = int(gl_SubgroupID * 100 + gl_NumSubgroups);
    int among_odd = -1;
    if ((v & 1) == 1)
        among_odd = subgroupAdd(v);
    y[i][9] = among_odd;
}
