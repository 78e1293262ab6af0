"""openai, vllm and transformers behind one protocol."""

from importlib import import_module

from harness.backends.options import ModelOptions
from harness.backends.protocol import Backend

BACKENDS = {
    "openai": ("openai.backend", "OpenAIBackend"),
    "vllm": ("vllm", "VllmBackend"),
    "hf": ("hf.backend", "TransformersBackend"),
}


def make_backend(spec: str, options: ModelOptions) -> Backend:
    kind, _, name = spec.partition("/")
    module, backend = BACKENDS[kind]
    return getattr(import_module(f"harness.backends.{module}"), backend)(name, options)
