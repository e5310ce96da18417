"""Which strides of an array a function is compiled for."""

from collections.abc import Sequence

# An input, an axis, and the bytes between neighbours along it: a number or an expression.
FixedStride = tuple[str, int, int | str]

# Elements that are at most so many apart are loaded a vector at a time.
_NEAR = 4


def fixed_strides(
    declared: Sequence[int | str], shape: Sequence[int], strides: Sequence[int], itemsize: int
) -> tuple[int | str | None, ...]:
    """For each axis its stride, or None if the code should take any.

    With a symbolic size, one compilation should serve many arrays. So only short strides are
    fixed then, and those that follow from another axis without a gap.
    """
    is_static = all(isinstance(size, int) for size in declared)
    fixed: list[int | str | None] = [None] * len(strides)
    # The strides that would continue an axis without a gap, and their expressions.
    spans: dict[int, int | str] = {}
    for axis in sorted(range(len(strides)), key=lambda axis: abs(strides[axis])):
        stride, size = strides[axis], declared[axis]
        # A batch of one must get the code, and so the bits, of a larger one.
        if size in (0, 1):
            continue
        if stride in spans and stride != 0:
            known = spans[stride]
        elif is_static or abs(stride) <= _NEAR * itemsize:
            known = stride
        else:
            continue
        fixed[axis] = known
        if shape[axis] <= 1:
            continue
        is_number = isinstance(known, int) and isinstance(size, int)
        spans[stride * shape[axis]] = stride * shape[axis] if is_number else f"({known})*({size})"
    return tuple(fixed)
