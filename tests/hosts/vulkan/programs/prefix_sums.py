"""Sums within groups of 64, by wgpu. With the argument `texture` it clears a texture instead."""

import sys

import numpy as np
import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

SHADER = """
@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;
var<workgroup> staged: array<u32, 64>;

@compute @workgroup_size(64)
fn prefix(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) own: u32) {
    staged[own] = values[id.x];
    workgroupBarrier();
    var sum = 0u;
    for (var other = 0u; other <= own; other++) {
        sum += staged[other];
    }
    sums[id.x] = sum;
}
"""

set_instance_extras(backends=["Vulkan"], flags=["Debug"])
device = wgpu.gpu.request_adapter_sync().request_device_sync()
usage = wgpu.BufferUsage
values = device.create_buffer_with_data(
    label="input", data=np.arange(256, dtype=np.uint32) ** 2, usage=usage.STORAGE
)
sums = device.create_buffer(label="output", size=1024, usage=usage.STORAGE | usage.COPY_SRC)
grid = device.create_buffer_with_data(data=np.uint32([1, 1, 1]), usage=usage.INDIRECT)
stage = {"module": device.create_shader_module(code=SHADER), "entry_point": "prefix"}
pipeline = device.create_compute_pipeline(label="summing", layout="auto", compute=stage)
entries = [{"binding": n, "resource": {"buffer": each}} for n, each in enumerate([values, sums])]
group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

encoder = device.create_command_encoder()
if sys.argv[1:] == ["texture"]:
    texture = device.create_texture(size=(8, 8, 1), format="rgba8unorm", usage="RENDER_ATTACHMENT")
    target = {"view": texture.create_view(), "load_op": "clear", "store_op": "store"}
    encoder.begin_render_pass(color_attachments=[target]).end()
compute = encoder.begin_compute_pass()
compute.set_pipeline(pipeline)
compute.set_bind_group(0, group)
compute.dispatch_workgroups(4)
compute.dispatch_workgroups_indirect(grid, 0)
compute.end()
device.queue.submit([encoder.finish()])
print(*np.frombuffer(device.queue.read_buffer(sums), np.uint32))
