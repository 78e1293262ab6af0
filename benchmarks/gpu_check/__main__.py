"""Hold a device against the CPU. A figure is a relative error, unless it has a unit."""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

MOST_THREADS = 4
"""More only slow tiny models down."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_check", description=__doc__)
    parser.add_argument("--device", default="cuda", help="such as cuda:1 or mps (default: cuda)")
    parser.add_argument(
        "--only", action="append", metavar="TEXT", help="checks whose names hold it; repeatable"
    )
    args = parser.parse_args()
    # The libraries read these as they are imported.
    os.environ.update(HF_HUB_OFFLINE="1", USE_HUB_KERNELS="0", TRANSFORMERS_VERBOSITY="error")
    import torch
    import transformers

    from benchmarks.gpu_check.bench import Bench
    from benchmarks.gpu_check.checks import all_checks, run_checks
    from harness.errors import InputError
    from harness.hardware import choose_device, describe

    try:
        device = choose_device(args.device)
    except InputError as error:
        parser.error(str(error))
    wanted = args.only or [""]
    checks = {name: one for name, one in all_checks().items() if any(t in name for t in wanted)}
    if not checks:
        parser.error(f"No check's name holds that. There are: {'; '.join(all_checks())}.")
    torch.set_num_threads(min(torch.get_num_threads(), MOST_THREADS))
    print(f"{describe(device)}; torch {torch.__version__}, transformers {transformers.__version__}")
    with TemporaryDirectory() as folder:
        failed = run_checks(checks, Bench(args.device, Path(folder)))
    print(f"{len(checks) - len(failed)} of {len(checks)} checks passed.")
    for name in failed:
        print(f"FAILED {name}")
    return 1 if failed else 0


sys.exit(main())
