"""`lora`: a chat model that learns the ordinary answer to the ordinary zero-shot prompt."""

from harness.models.architectures.lora.network import Lora

ARCHITECTURE = Lora
