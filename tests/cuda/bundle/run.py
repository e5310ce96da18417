"""Checks and times smelt on this machine's GPU. It needs only Python, PyTorch and JAX.

It goes on after a step that fails, and lists those at the end.
"""

import argparse
import os
import subprocess
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SITE = HERE / "site"
SMELT = SITE / "smelt/bin/smelt"


def unpack_wheels():
    own = HERE / f"wheels/{sys.version_info.major}.{sys.version_info.minor}"
    if not own.is_dir():
        sys.exit(f"The bundle has no wheels for Python {own.name}")
    for wheel in [*HERE.glob("wheels/*.whl"), *own.glob("*.whl")]:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(SITE)
    SMELT.chmod(0o755)


def main():
    steps = {
        "schedules": ["check_graphs.py", SMELT, *sorted(HERE.glob("schedules/*"))],
        "conformance": ["conformance/run.py", SMELT, "--", "--device", "cuda"],
        "random": ["check_graphs.py", SMELT, *sorted(HERE.glob("random/*"))],
        "torch": ["beside_torch.py"],
        "benchmark": ["bench/gpu.py"],
        "shapes": ["bench/gpu_shapes.py"],
    }
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other arguments go to bench/gpu.py."
    )
    parser.add_argument("--only", choices=steps, action="append", help="it may be repeated")
    parser.add_argument(
        "--simulator", type=Path, help="its folder, to try the bundle without a GPU"
    )
    args, for_benchmark = parser.parse_known_args()
    steps["benchmark"] += for_benchmark
    environment = os.environ | {"PYTHONPATH": str(SITE)}
    if args.simulator:
        environment["LD_LIBRARY_PATH"] = str(args.simulator.resolve())
        steps["benchmark"].append("--simulated")
        del steps["torch"], steps["shapes"]
        print("Skipped: torch, which cannot use the simulator, and shapes, which are too large")
    unpack_wheels()
    failed = []
    for name, command in steps.items():
        if args.only and name not in args.only:
            continue
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, *command], cwd=HERE, env=environment).returncode:
            failed.append(name)
    sys.exit(f"\nFailed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
