"""Writes the files beside it with NumPy itself. Needs numpy and ml_dtypes."""

from pathlib import Path

import ml_dtypes
import numpy as np

HERE = Path(__file__).parent
GRID = np.arange(1, 7).reshape(2, 3)

ARRAYS = {
    "f32": GRID.astype("<f4"),
    "u8": GRID.astype("u1"),
    "f16": GRID.astype("<f2"),
    "bf16": GRID.astype(ml_dtypes.bfloat16),
    "fortran": np.asfortranarray(GRID.astype("<i2")),
    "big_endian_fortran": np.asfortranarray(GRID.astype(">f8")),
    "big_endian_complex": np.array([1 + 2j, 3 - 4j], ">c8"),
    "odd_bools": np.array([0, 1, 2, 255], "u1").view(bool),
    "scalar": np.array(2**64 - 1, "<u8"),
    "empty": np.zeros((0, 3), "<f4"),
    "objects": np.array([None]),
    "structured": np.zeros(1, [("a", "<f4"), ("b", "<i4")]),
    "strings": np.array(["a"]),
}

for name, array in ARRAYS.items():
    np.save(HERE / f"{name}.npy", array)
for version in (2, 3):
    with open(HERE / f"version_{version}.npy", "wb") as file:
        np.lib.format.write_array(file, ARRAYS["f32"], version=(version, 0))
np.savez(HERE / "stored.npz", x=ARRAYS["f32"], w=ARRAYS["fortran"])
np.savez_compressed(HERE / "compressed.npz", x=ARRAYS["f32"], w=ARRAYS["fortran"])
