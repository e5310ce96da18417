"""On the simulator, which tools/test-python names. It is loaded in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import smelt

without_gpu = pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="there is a GPU")


@without_gpu
def test_cuda_is_a_clear_error_and_auto_says_that_it_uses_the_cpu(scale_path):
    x = np.ones((2, 2), np.float32)
    with pytest.raises(NotImplementedError, match="no usable CUDA GPU"):
        smelt.load(scale_path, device="cuda")(x, 2)
    with pytest.warns(RuntimeWarning, match="using the CPU: there is no usable CUDA GPU"):
        program = smelt.load(scale_path, device="auto")
    assert program.device == "cpu"
    with pytest.raises(TypeError, match="`stream` is for a program on a GPU"):
        program(x, 2, stream=0)
    with pytest.raises(ValueError, match="found 'gpu'"):
        smelt.jit(abs, device="gpu")


def test_a_compiled_file_keeps_its_device_unless_another_is_named(scale_path, tmp_path):
    smelt.load(scale_path, device="cuda").save(tmp_path / "scale.smelt")
    for device, expected in [(None, "cuda:0"), ("cuda:1", "cuda:1"), ("cpu", "cpu")]:
        assert smelt.load(tmp_path / "scale.smelt", device=device).device == expected
    assert smelt.load(tmp_path / "scale.smelt", constants={"by": np.float32(2)}).device == "cuda:0"


@pytest.mark.skipif("SMELT_GPU_SIMULATOR" not in os.environ, reason="the simulator is not built")
def test_arrays_in_a_gpus_memory():
    environment = os.environ | {"LD_PRELOAD": os.environ["SMELT_GPU_SIMULATOR"]}
    script = Path(__file__).with_name("on_simulated_gpu.py")
    subprocess.run([sys.executable, "-B", script], env=environment, check=True)
