"""Run a command, and write what it used to a file.

A child starts from its parent's peak memory, so its parent must be as small as this.
"""

import json
import os
import sys
import time

report, *command = sys.argv[1:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
used = {
    "wall": time.perf_counter() - started,
    "cpu": usage.ru_utime + usage.ru_stime,
    "memory": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
}
os.write(os.open(report, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), json.dumps(used).encode())
sys.exit(os.waitstatus_to_exitcode(status))
