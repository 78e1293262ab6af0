import os
import subprocess
import sys
import zipfile
from pathlib import Path

import hatchling.build

from tests.loopback import rows

ROOT = Path(__file__).parents[1]
HEAVY = ("torch", "transformers", "vllm", "openai", "pandas", "sklearn")


def test_the_wheel_runs_the_main_job_outside_the_checkout(server, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.chdir(ROOT)
        wheel = tmp_path / hatchling.build.build_wheel(str(tmp_path))
    zipfile.ZipFile(wheel).extractall("site")

    def installed(*arguments):
        environment = os.environ | {"PYTHONPATH": "site"}
        command = [sys.executable, "-m", "harness", *arguments]
        return subprocess.run(command, env=environment, check=True, capture_output=True).stdout

    installed("run", "--suite", "llm-fewshot", *server.flags)
    assert [row["case_acc"] for row in rows()] == ["100.00"] * 9
    Path("site/harness/prompting/packaged/marker.j2").write_text("")
    assert b"marker" in installed("prompts", "list")
    installed("report")
    assert Path("results/report/index.html").exists()


def test_light_commands_import_no_heavy_library():
    script = (
        "import sys; from harness.cli.main import main\n"
        "main(['prompts', 'show', '--method', 'similar-1']); main(['leaderboard'])\n"
        "main(['run', '--dry-run', '--model', 'openai/x'])\n"
        f"sys.exit(str(set({HEAVY}) & set(sys.modules)))"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert ran.stderr.splitlines()[-1] == b"set()"
