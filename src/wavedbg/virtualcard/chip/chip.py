"""The chip as its kernel driver sees it."""

from collections.abc import Sequence

from wavedbg.isa import Arch
from wavedbg.program.dispatch import Mapping
from wavedbg.virtualcard.chip import transfers
from wavedbg.virtualcard.chip.behaviour import Behaviour
from wavedbg.virtualcard.chip.design import DESIGNS
from wavedbg.virtualcard.chip.memory import PhysicalMemory
from wavedbg.virtualcard.chip.mmu import Mmu
from wavedbg.virtualcard.chip.processor import Queue
from wavedbg.virtualcard.chip.register_map import mapped_registers
from wavedbg.virtualcard.chip.registers import Bank, RegisterError, RegisterFile
from wavedbg.virtualcard.chip.shaders import ShaderArray

_ANY = Bank()


class Chip:
    """Any thread may call it, also while queues run. It has no threads when they do not."""

    def __init__(self, arch: Arch, behaviour: Behaviour | None = None) -> None:
        self.design = design = DESIGNS[arch]
        self.behaviour = behaviour = behaviour or Behaviour()
        self.memory = PhysicalMemory(design)
        self._registers = RegisterFile(design, mapped_registers(arch))
        self._mmu = Mmu(design, behaviour, self.memory, self._registers)
        self._shaders = ShaderArray(design, behaviour, self._registers, self._mmu)

    def read_register(self, address: int, bank: Bank = _ANY) -> int:
        """Addresses are in dwords. Raises RegisterError."""
        return self._registers.get(self._registers.find(address).name, vmid=bank.vmid)

    def write_register(self, address: int, value: int, bank: Bank = _ANY) -> None:
        register = self._registers.find(address)
        if register.read_only:
            raise RegisterError(f"{register.name} cannot be written")
        if register.name == "SQ_CMD":
            self._shaders.command(value, bank)
            return
        self._registers.set(register.name, value, bank.vmid)
        if not register.name.startswith("GCVM_"):
            self._shaders.reconfigure()

    def flush_tlb(self, vmid: int) -> None:
        """Until then, the chip sees no change to a VMID's page tables."""
        self._mmu.flush(vmid)
        self._shaders.reconfigure(vmid)

    def power_down(self) -> None:
        """GFXOFF has begun."""
        if not self.behaviour.keeps_traps_in_gfxoff:
            self._registers.clear(("SQ_", "SPI_", "TCP_"))

    def mappings(self, vmid: int) -> Sequence[Mapping]:
        return self._mmu.translation(vmid).mappings

    def queue(self, graphics: bool, index: int = 0) -> Queue:
        return Queue(self.design, self._mmu, self._shaders, graphics=graphics, index=index)

    def timestamp(self) -> int:
        return transfers.timestamp(self.design)

    def close(self) -> None:
        """No queue may be running."""
        self._shaders.close()
        self.memory.close()
