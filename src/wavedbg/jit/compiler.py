"""From LLVM text to an object file, in this process or in one of its own.

That process runs this file as a script, so it imports nothing of wavedbg.
"""

import atexit
import functools
import sys
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

PASSES = ("sroa", "simplify_cfg", "instruction_combine", "aggressive_dce")


def compile_here(text: str, cpu: str, features: str) -> bytes:
    machine = target_machine(cpu, features)
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    for name in PASSES:
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    code: bytes = machine.emit_object(module)
    return code


def compile_apart(text: str, cpu: str, features: str) -> bytes | None:
    """Hold up neither other users of LLVM, nor the end of the program. None if that fails."""
    import os
    from subprocess import DEVNULL, PIPE, Popen

    command = [sys.executable, "-S", "-P", __file__, cpu, features]
    environment = {**os.environ, "PYTHONPATH": str(Path(llvmlite.__file__).parents[1])}
    try:
        # In a session of its own it misses the terminal's Ctrl-C, so its work is not lost.
        child = Popen(
            command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=environment,
            start_new_session=True,
        )
    except OSError:
        return None
    atexit.register(child.kill)
    try:
        code, _ = child.communicate(text.encode())
    finally:
        atexit.unregister(child.kill)
    return code if child.returncode == 0 and code else None


@functools.cache
def target_machine(cpu: str, features: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine(
        cpu=cpu, features=features, opt=1, reloc="pic", codemodel="small"
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(compile_here(sys.stdin.read(), *sys.argv[1:]))
