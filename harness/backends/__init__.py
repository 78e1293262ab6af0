"""openai, vllm and transformers behind one protocol."""

from importlib import import_module

from harness.backends.money import Account
from harness.backends.options import ModelOptions
from harness.backends.protocol import Backend

BACKENDS = {
    "openai": ("openai.backend", "OpenAIBackend"),
    "vllm": ("vllm", "VllmBackend"),
    "hf": ("hf.backend", "TransformersBackend"),
}


def make_backend(spec: str, options: ModelOptions, account: Account | None = None) -> Backend:
    kind, _, name = spec.partition("/")
    module, class_name = BACKENDS[kind]
    backend = getattr(import_module(f"harness.backends.{module}"), class_name)(name, options)
    backend.account = account or backend.account
    return backend
