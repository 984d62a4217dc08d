"""As much of Vulkan as one dispatch of one compute pipeline takes."""

import ctypes
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wavedbg.errors import InputError
from wavedbg.radv.structures import Kind, Record, array, info, record

Slot = tuple[int, int, int]  # a set, a binding, and an element of its array

_VERSION_1_3 = 1 << 22 | 3 << 12
_COMPUTE_STAGE, _COMPUTE_BIND_POINT = 0x20, 1
_UNIFORM_BUFFER, _STORAGE_BUFFER, _BOTH_USES = 6, 7, 0x30
_VISIBLE_AND_COHERENT = 0x6
_EXTENSION_SIZE = 260
# Extensions that we or a compute shader may need, with the structure that has their features.
_EXTENSIONS = {
    "VK_KHR_shader_clock": 1000181000,
    "VK_EXT_shader_atomic_float": 1000260000,
    "VK_EXT_shader_atomic_float2": 1000273000,
    "VK_KHR_workgroup_memory_explicit_layout": 1000336000,
    "VK_KHR_pipeline_executable_properties": 1000269000,
    "VK_KHR_cooperative_matrix": 1000506000,
}


class Buffer(NamedTuple):
    handle: int
    memory: int


class Binding(NamedTuple):
    is_uniform: bool
    buffer: Buffer
    size: int


class Layout(NamedTuple):
    handle: int
    sets: list[int]


class Device:
    """The first that the loader finds. It lasts as long as the process."""

    def __init__(self) -> None:
        try:
            self._loader = ctypes.CDLL("libvulkan.so.1")
        except OSError:
            raise InputError("Vulkan's loader is missing: install libvulkan1") from None
        application = info(Kind.APPLICATION, "QIQII", 0, 0, 0, 0, _VERSION_1_3)
        instance, count, first = record("Q", 0), record("I", 1), record("Q", 0)
        self.call(
            "CreateInstance", info(Kind.INSTANCE, "IQIQIQ", 0, application, 0, 0, 0, 0), 0, instance
        )
        self.call("EnumeratePhysicalDevices", *instance.read("Q"), count, first)
        (self._physical,) = first.read("Q")
        self.extensions = self._list_extensions()
        self.handle = self._open()

    def call(self, name: str, *arguments: int | Record) -> None:
        passed = (ctypes.c_uint64(each) if isinstance(each, int) else each for each in arguments)
        result = getattr(self._loader, f"vk{name}")(*passed)
        if result < 0 and not name.startswith(("Cmd", "Get", "Update")):  # which return nothing
            raise InputError(f"vk{name} failed with error {result}")

    def create(self, what: str, description: Record) -> int:
        self.call(what, self.handle, description, 0, handle := record("Q", 0))
        return handle.read("Q")[0]

    @property
    def driver(self) -> str:
        """Such as `Mesa 22.3.6`."""
        driver = info(Kind.DRIVER_PROPERTIES, "I256x256x4x", 0)
        properties = info(Kind.PROPERTIES, "1024x", chain=driver)
        self.call("GetPhysicalDeviceProperties2", self._physical, properties)
        return driver.text(20 + 256)

    def buffer(self, size: int) -> Buffer:
        """In memory that the host can map."""
        handle = self.create(
            "CreateBuffer", info(Kind.BUFFER, "IQIIIQ", 0, size, _BOTH_USES, 0, 0, 0)
        )
        needs, offered = record("24x"), record("520x")
        self.call("GetBufferMemoryRequirements", self.handle, handle, needs)
        self.call("GetPhysicalDeviceMemoryProperties", self._physical, offered)
        needed, _, allowed = needs.read("QQI")
        kind = next(
            index
            for index, flags in enumerate(offered.read("64I", 4)[::2])
            if allowed >> index & 1 and flags & _VISIBLE_AND_COHERENT == _VISIBLE_AND_COHERENT
        )
        memory = self.create("AllocateMemory", info(Kind.MEMORY, "QI", needed, kind))
        self.call("BindBufferMemory", self.handle, handle, memory, 0)
        return Buffer(handle, memory)

    def layout(self, bindings: Mapping[Slot, Binding], push_size: int) -> Layout:
        counts = Counter((*slot[:2], _type(binding)) for slot, binding in bindings.items())
        sets = []
        for wanted in range(max((slot[0] + 1 for slot in bindings), default=0)):
            listed = [
                record("IIIIQ", number, kind, count, _COMPUTE_STAGE, 0)
                for (group, number, kind), count in counts.items()
                if group == wanted
            ]
            description = info(Kind.SET_LAYOUT, "IIQ", 0, len(listed), array(listed))
            sets.append(self.create("CreateDescriptorSetLayout", description))
        pushed = bool(push_size), record("III", _COMPUTE_STAGE, 0, push_size)
        description = info(Kind.PIPELINE_LAYOUT, "IIQIQ", 0, len(sets), _handles(sets), *pushed)
        return Layout(self.create("CreatePipelineLayout", description), sets)

    def pipeline(
        self,
        layout: Layout,
        spirv: bytes,
        entry: str,
        constants: Mapping[int, bytes],
        wave_size: int | None = None,
        flags: int = 0,
    ) -> int:
        code = info(Kind.SHADER_MODULE, "IQQ", 0, len(spirv), Record(spirv))
        module = self.create("CreateShaderModule", code)
        data = Record(b"".join(value.ljust(8, b"\0") for value in constants.values()))
        places = [record("IIQ", key, 8 * i, len(constants[key])) for i, key in enumerate(constants)]
        values = record("IQQQ", len(places), array(places), data.size, data)
        size = info(Kind.SUBGROUP_SIZE, "I", wave_size) if wave_size else 0
        stage = (Kind.SHADER_STAGE, size, 0, _COMPUTE_STAGE, module, Record(entry.encode()), values)
        description = info(
            Kind.COMPUTE_PIPELINE, "I0QIQIIQQQQQi", flags, *stage, layout.handle, 0, -1
        )
        self.call(
            "CreateComputePipelines", self.handle, 0, 1, description, 0, made := record("Q", 0)
        )
        return made.read("Q")[0]

    def dispatch(
        self,
        pipeline: int,
        layout: Layout,
        bindings: Mapping[Slot, Binding],
        push_constants: bytes,
        groups: Sequence[int],
    ) -> None:
        """And wait for it to finish."""
        pool = self.create("CreateCommandPool", info(Kind.COMMAND_POOL, "II", 0, 0))
        made, queue = record("Q", 0), record("Q", 0)
        self.call(
            "AllocateCommandBuffers",
            self.handle,
            info(Kind.COMMAND_BUFFERS, "QII", pool, 0, 1),
            made,
        )
        (commands,) = made.read("Q")
        self.call("BeginCommandBuffer", commands, info(Kind.BEGIN, "IQ", 0, 0))
        self.call("CmdBindPipeline", commands, _COMPUTE_BIND_POINT, pipeline)
        if layout.sets:
            sets = (0, len(layout.sets), self._descriptor_sets(layout, bindings))
            self.call(
                "CmdBindDescriptorSets", commands, _COMPUTE_BIND_POINT, layout.handle, *sets, 0, 0
            )
        if push_constants:
            data = (0, len(push_constants), Record(push_constants))
            self.call("CmdPushConstants", commands, layout.handle, _COMPUTE_STAGE, *data)
        self.call("CmdDispatch", commands, *groups)
        self.call("EndCommandBuffer", commands)
        self.call("GetDeviceQueue", self.handle, 0, 0, queue)
        submission = info(Kind.SUBMIT, "IQQIQIQ", 0, 0, 0, 1, made, 0, 0)
        self.call("QueueSubmit", *queue.read("Q"), 1, submission, 0)
        self.call("QueueWaitIdle", *queue.read("Q"))

    def _descriptor_sets(self, layout: Layout, bindings: Mapping[Slot, Binding]) -> Record:
        count = len(layout.sets)
        sizes = record("4I", _UNIFORM_BUFFER, len(bindings), _STORAGE_BUFFER, len(bindings))
        pool = self.create(
            "CreateDescriptorPool", info(Kind.DESCRIPTOR_POOL, "IIIQ", 0, count, 2, sizes)
        )
        wanted = info(Kind.DESCRIPTOR_SETS, "QIQ", pool, count, _handles(layout.sets))
        self.call("AllocateDescriptorSets", self.handle, wanted, sets := _handles([0] * count))
        for (group, number, element), binding in bindings.items():
            place = (*sets.read("Q", 8 * group), number, element)
            target = record("QQQ", binding.buffer.handle, 0, binding.size)
            write = info(Kind.WRITE_DESCRIPTOR, "QIIIIQQQ", *place, 1, _type(binding), 0, target, 0)
            self.call("UpdateDescriptorSets", self.handle, 1, write, 0, 0)
        return sets

    def _list_extensions(self) -> set[str]:
        self.call(
            "EnumerateDeviceExtensionProperties", self._physical, 0, count := record("I", 0), 0
        )
        listed = Record(bytes(_EXTENSION_SIZE * count.read("I")[0]))
        self.call("EnumerateDeviceExtensionProperties", self._physical, 0, count, listed)
        return {listed.text(offset) for offset in range(0, listed.size, _EXTENSION_SIZE)}

    def _open(self) -> int:
        """With every feature but robust buffer access, which would change the code."""
        extensions = [name for name in _EXTENSIONS if name in self.extensions]
        chain: Record | int = 0
        core = (Kind.FEATURES_1_1, Kind.FEATURES_1_2, Kind.FEATURES_1_3)
        for kind in (*core, *map(_EXTENSIONS.__getitem__, extensions)):
            chain = info(kind, "256x", chain=chain)
        features = info(Kind.FEATURES, "256x", chain=chain)
        self.call("GetPhysicalDeviceFeatures2", self._physical, features)
        features.memory[16] = b"\0"
        queue = info(Kind.DEVICE_QUEUE, "IIIQ", 0, 0, 1, record("f", 1.0))
        names = len(extensions), _handles([Record(name.encode()) for name in extensions])
        description = info(Kind.DEVICE, "IIQIQIQQ", 0, 1, queue, 0, 0, *names, 0, chain=features)
        self.call("CreateDevice", self._physical, description, 0, device := record("Q", 0))
        return device.read("Q")[0]


def _type(binding: Binding) -> int:
    return _UNIFORM_BUFFER if binding.is_uniform else _STORAGE_BUFFER


def _handles(handles: Sequence[int | Record]) -> Record:
    return record(f"{len(handles)}Q", *handles)
