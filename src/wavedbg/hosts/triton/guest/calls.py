"""One launch of a Triton kernel, as plain data."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tensor:
    """Shape and strides count elements."""

    address: int
    item_size: int
    shape: list[int]
    strides: list[int]

    @property
    def span(self) -> int:
        """The bytes from its first element to the end of its last."""
        steps = zip(self.shape, self.strides, strict=True)
        last = sum((size - 1) * stride for size, stride in steps)
        return (last + 1) * self.item_size if all(self.shape) else 0


@dataclass(frozen=True)
class Argument:
    name: str
    type: str  # Triton's, such as `*fp16` or `i32`, or `constexpr`
    value: Tensor | int | float | str | None


@dataclass(frozen=True)
class Binary:
    """What stays the same from one launch to the next."""

    key: str
    code: bytes = field(repr=False)
    ir: str = field(repr=False)
    sources: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class Call:
    groups: list[int]
    warps: int
    lds: int
    arguments: list[Argument]  # constants among them, and last the two that Triton adds
    regions: list[tuple[int, int]]  # the address and size of the storage behind the tensors
    labels: dict[str, str]
    pointees: list[Argument]  # tensors whose addresses are among the data
