"""The preloaded library: what programs see, and what happens as descriptors and processes go."""

import concurrent.futures
import ctypes
import errno
import os
import socket
import stat
import subprocess
import sys
import tempfile

import pytest

from tests.support.drm import FOREVER, File, Node, array, refusal
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card, Machine
from wavedbg.virtualcard.folders import private_folder
from wavedbg.virtualcard.kernel import arguments
from wavedbg.virtualcard.kernel.uapi import Ioctl, SyncFlag, VmOperation
from wavedbg.virtualcard.shim import building, library

# Python's own calls go through the library when it is preloaded.
PRELUDE = """
import fcntl, os, socket, struct, sys
def ioctl(fd, number, form, *values):
    data = bytearray(struct.pack(form, *values))
    fcntl.ioctl(fd, 0xC0006400 | len(data) << 16 | number, data)
    return struct.unpack(form, data)
def create(fd): return ioctl(fd, 0x40, "4Q", 4096, 0, 2, 0)[0]
"""


def start(card, script, **options):
    command = [sys.executable, "-S", "-c", PRELUDE + script, card.node]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(
        command, env=os.environ | card.environment, text=True, **pipes, **options
    )


def output(card, script, **options):
    with start(card, script, **options) as child:
        return child.communicate()[0].split()


def shell(card, command):
    environment = os.environ | card.environment
    return subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)


def reserve(node):
    node.ioctl(Ioctl.AMDGPU_VM, arguments.VmRequest(VmOperation.RESERVE_VMID))


def wait_for_ever(node, handle):
    handles = array("I", handle)
    flags = SyncFlag.WAIT_FLAGS_WAIT_FOR_SUBMIT
    node.ioctl(Ioctl.SYNCOBJ_WAIT, arguments.SyncWait(ctypes.addressof(handles), FOREVER, 1, flags))


@pytest.mark.parametrize("arch", Arch)
def test_libdrm_initialises_allocates_and_maps(arch):
    with Card(arch) as card:
        drm, node = card.load("libdrm_amdgpu.so.1"), Node(card)
        major, minor, device = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_void_p()
        assert not drm.amdgpu_device_initialize(node.fd, *map(ctypes.byref, (major, minor, device)))
        assert (major.value, minor.value) == (3, 61)
        buffer, memory = ctypes.c_void_p(), ctypes.c_void_p()
        assert not drm.amdgpu_bo_alloc(device, array("Q", 8192, 0, 4, 0), ctypes.byref(buffer))
        assert not drm.amdgpu_bo_cpu_map(buffer, ctypes.byref(memory))
        ctypes.memmove(memory.value + 4096, b"written by the host", 19)
        assert b"written by the host" in card.chip.memory.vram.data[: 1 << 20].tobytes()
        assert not drm.amdgpu_bo_free(buffer)
        assert not drm.amdgpu_device_deinitialize(device)
        node.close()
        assert not card.log


def test_ordinary_tools_see_the_card(card):
    seen = shell(
        card,
        "ls /dev/dri; stat -c '%F %t:%T' /dev/dri/renderD191; cd /dev; cat ../sys//class/./drm/"
        "renderD191/device/vendor /sys/kernel/security/lockdown; ls dri/by-path; ls /dev/kfd",
    )
    assert seen.stdout.splitlines() == [
        *("by-path", "renderD191", "character special file e2:bf", "0x1002"),
        *("[none] integrity confidentiality", "pci-da7a:03:00.0-render"),
    ]
    assert "/dev/kfd" in seen.stderr


def test_streams_read_sysfs_and_refuse_the_rest(card):
    libc, vendor = card.load("libc.so.6"), b"/sys/class/drm/card63/device/vendor"
    assert libc.fopen(vendor, b"r")
    assert not libc.fopen(vendor, b"w")
    assert not libc.fopen(b"/sys/kernel/debug/dri/191/amdgpu_vram", b"r")
    assert ctypes.get_errno() == errno.ENOTSUP


def test_the_rest_of_the_process_does_not_see_it(card):
    node = Node(card)
    device = ctypes.c_void_p()
    assert not card.load("libdrm.so.2").drmGetDevice2(node.fd, 0, ctypes.byref(device))
    assert ctypes.CDLL("libdrm.so.2").drmGetDevice2(node.fd, 0, ctypes.byref(device))
    with Card(Arch.GFX1201, Machine(lockdown="integrity")) as other:
        assert b"[integrity]" in File(other, "/sys/kernel/security/lockdown", 0).read(0, 99)
        assert b"[none]" in File(card, "/sys/kernel/security/lockdown", 0).read(0, 99)


def test_a_card_that_is_gone_lets_nothing_through():
    with Card(Arch.GFX1100) as card:
        node = Node(card)
    assert refusal(node.create) == "ENODEV"
    status = ctypes.create_string_buffer(256)
    for path in (card.node, "/dev/dri", "/dev//dri/../kfd", "/sys/kernel/debug/dri"):
        assert refusal(node.call, "stat", path.encode(), status) == "ENODEV"
    assert refusal(node.call, "stat", b"/dev/null", status) is None


def test_a_file_is_the_same_through_dup_fork_exec_and_a_socket(card, node):
    script = """
given = int(input())
print(create(given), create(os.dup(given)), flush=True)
ends = socket.socketpair()
if not os.fork():
    socket.send_fds(ends[0], [b"x"], [os.open(sys.argv[1], os.O_RDWR), given])
    print(create(given), flush=True)
    os._exit(0)
os.wait()
fresh, again = socket.recv_fds(ends[1], 1, 2)[1]
print(create(again), create(fresh))
os.closerange(again + 1, 1000), os.closerange(3, min(fresh, again))
print(create(again))
"""
    assert node.create() == 1
    with start(card, script, pass_fds=[node.fd]) as child:
        assert child.communicate(f"{node.fd}\n")[0].split() == ["2", "3", "4", "5", "1", "6"]


def test_the_last_close_releases_a_file(card):
    node = Node(card)
    reserve(node)
    with start(card, "input()", pass_fds=[node.fd]) as child:
        node.close()
        assert card.reserved_vmid is not None
        child.kill()
    assert card.reserved_vmid is None


def test_a_waiting_thread_holds_up_no_other(node):
    handle = node.ioctl(Ioctl.SYNCOBJ_CREATE, arguments.SyncCreation()).handle
    with concurrent.futures.ThreadPoolExecutor(80) as threads:
        waits = [threads.submit(wait_for_ever, node, handle) for _ in range(70)]
        assert sorted(threads.map(lambda _: node.create(), range(200))) == list(range(1, 201))
        assert not any(wait.done() for wait in waits)
        handles = array("I", handle)
        node.ioctl(Ioctl.SYNCOBJ_SIGNAL, arguments.SyncArray(ctypes.addressof(handles), 1))
        assert [wait.result() for wait in waits] == [None] * 70


def test_a_waiting_program_is_told_when_the_card_goes():
    script = """
import ctypes
node = os.open(sys.argv[1], os.O_RDWR)
handle = ctypes.c_uint(ioctl(node, 0xBF, "2I", 0, 0)[0])
print("waiting", flush=True)
try: ioctl(node, 0xC3, "Qq4I", ctypes.addressof(handle), 2**63 - 1, 1, 2, 0, 0)
except OSError as error: print(error.strerror)
"""
    with Card(Arch.GFX1100) as card:
        child = start(card, script)
        assert child.stdout.readline() == "waiting\n"
    assert child.communicate()[0] == "No such device\n"
    assert not card.folder.exists()


def test_a_bad_pointer_is_efault_and_harms_nothing(node):
    assert refusal(node.call, "ioctl", node.fd, 0xC0206440, 8) == "EFAULT"
    assert refusal(node.ioctl, Ioctl.VERSION, arguments.Version(name_len=6, name=8)) == "EFAULT"
    assert node.create() == 1


def test_only_this_user_is_served(card, monkeypatch):
    assert stat.S_IMODE(card.folder.stat().st_mode) == 0o700
    monkeypatch.setattr(os, "geteuid", lambda own=os.geteuid(): own + 1)  # noqa: B008
    with socket.socket(socket.AF_UNIX) as stranger:
        stranger.connect(card.environment["WAVEDBG_CARD"])
        assert stranger.recv(1) == b""


def test_an_awkward_temporary_folder_is_avoided(tmp_path, monkeypatch):
    awkward = tmp_path / ("a b:" + "c" * 120)
    awkward.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(awkward))
    with Card(Arch.GFX1100) as card:
        assert output(card, "print(create(os.open(sys.argv[1], os.O_RDWR)))") == ["1"]


def test_the_folder_of_a_process_that_was_killed_is_removed_and_no_other(monkeypatch):
    script = "import os, wavedbg.virtualcard.folders as f\nwith f.private_folder(): os._exit(0)"
    with tempfile.TemporaryDirectory() as parent:
        monkeypatch.setattr(tempfile, "tempdir", parent)
        with private_folder() as living:
            subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": parent})
            assert len(list(living.parent.iterdir())) == 2
            with private_folder() as new:
                assert set(living.parent.iterdir()) == {living, new}


def test_a_missing_libdrm_names_its_package(card, monkeypatch):
    for module in (building, library):
        monkeypatch.setattr(module, "LIBDRM", {"libdrm_absent.so.1": "libdrm-amdgpu1"})
    with pytest.raises(InputError, match="install the package libdrm-amdgpu1"):
        card.load("libc.so.6")
