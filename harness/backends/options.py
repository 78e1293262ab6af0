"""How to reach and sample one model."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt

from harness.errors import InputError
from harness.options import Options, listed

Decode = Literal["free", "constrained", "rank"]

_NoneByName = BeforeValidator(lambda value: None if str(value).lower() == "none" else value)


class ModelOptions(Options):
    decode: Annotated[tuple[Decode, ...], BeforeValidator(listed)] = ()
    """constrained allows only listed charges; rank scores each by its likelihood, in process
    (default: free); repeatable"""
    temperature: Annotated[NonNegativeFloat | None, _NoneByName] = 0.0
    """'none' leaves it out, for models that reject it (default: 0, or 0.7 with --samples)"""
    max_tokens: PositiveInt | None = None
    """budget of a reply, reasoning included (default: the server's own; in process 512, or up to
    8,192 for a model that thinks)"""
    reasoning_effort: str | None = None
    """such as low or high, for reasoning models"""
    request_field: dict[str, Any] = Field(default_factory=dict)
    """a further field of each request, such as top_p=0.9; repeatable"""
    base_url: str | None = None
    """openai/: address of a compatible server, such as http://localhost:8000/v1"""
    api_key_env: str | None = None
    """openai/: the environment variable that holds that server's key"""
    concurrency: int = Field(16, ge=1, le=1000)
    """openai/: most requests in flight"""
    timeout: PositiveFloat = 600
    """openai/: seconds to wait for one reply"""
    batch: bool = False
    """openai/: use the batch API, at half price and with up to 24 hours for each step"""
    input_price: NonNegativeFloat | None = None
    """price of a million prompt tokens"""
    output_price: NonNegativeFloat | None = None
    """price of a million reply tokens, reasoning included"""
    cached_price: NonNegativeFloat | None = None
    """price of a million prompt tokens that the service had cached (default: --input-price)"""
    revision: str | None = None
    """hf/ and vllm/: the model's branch, tag or commit"""
    device: str | None = None
    """hf/ and trained/: such as cpu or cuda:1 (default: a GPU where there is one)"""
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    """hf/ and vllm/: number format (default for hf/: the fastest that the hardware has)"""
    batch_size: PositiveInt | None = None
    """hf/: replies generated at once (default: 16, or 32 on a GPU)"""
    context_window: PositiveInt | None = None
    """hf/ and vllm/: tokens of prompt and reply together (default: the model's own)"""
    engine_arg: dict[str, JsonValue] = Field(default_factory=dict)
    """an argument for vllm.LLM or from_pretrained, such as tensor_parallel_size=4; repeatable"""

    @property
    def decodes(self) -> tuple[Decode, ...]:
        return self.decode or ("free",)

    @property
    def reply_budget(self) -> int | None:
        """The limit that a server is given, under either of its names."""
        fields = {"max_completion_tokens": self.max_tokens} | self.request_field
        budgets = map(fields.get, ("max_completion_tokens", "max_tokens"))
        return next((most for most in budgets if isinstance(most, int)), None)

    def check_one_reply(self) -> None:
        if (count := self.request_field.get("n", 1)) != 1:
            raise InputError(
                f"--request-field n={count} would pay for replies that nobody reads. For a vote "
                f"among them, use --samples {count}."
            )
