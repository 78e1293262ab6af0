"""An environment of its own for each peer."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from harness.progress import note

FOLDER = Path(__file__).parent / ".peers"
PEERS = {
    "lm-eval": "lm-eval[api,hf]==0.4.13",
    "inspect": "inspect-ai==0.3.299",
}
# Both sides get the same versions of these, so that no ratio measures a library's release.
SHARED = {
    "lm-eval": ("jinja2", "rank-bm25", "rjieba", "torch", "transformers"),
    "inspect": ("jinja2", "rank-bm25", "rjieba", "openai"),
}


def peer_program(peer: str, program: str = "python") -> Path:
    """A program in the peer's environment, which is installed on first use."""
    folder = FOLDER / peer
    shared = [f"{name}=={version(name).partition('+')[0]}" for name in SHARED[peer]]
    requirements, marker = [PEERS[peer], *shared], folder / "installed"
    if not marker.exists() or marker.read_text("utf-8").split() != requirements:
        note(f"Installing {PEERS[peer]} in {folder}.")
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True)
        marker.write_text("\n".join(requirements), "utf-8")
    return folder / "bin" / program
