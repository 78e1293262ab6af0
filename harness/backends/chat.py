"""A local model's chat format: the tokens of a prompt, the text of a reply, and its thinking."""

import re
from typing import Any

from jinja2 import TemplateError

from harness.backends.options import ModelOptions
from harness.backends.protocol import Request
from harness.errors import InputError
from harness.prompting.templates import Message

ZERO_WIDTH_SPACE = "\u200b"
THINKING = re.compile(
    r"[<\[◁][|/:\w]*(think|thought|reason|channel)[|\w]*[>\]▷]|enable_thinking|reasoning_content",
    re.IGNORECASE,
)
END_OF_THINKING = re.compile(
    r"<\|channel\|>\s*final\b.*?<\|message\|>|<channel\|>"
    r"|[<\[◁](/|\|?end_(of_)?)[:\w]*(think|thought|reason)[|\w]*[>\]▷]",
    re.IGNORECASE,
)


def template_fields(options: ModelOptions) -> dict[str, Any]:
    """The variables that the options pass to the model's chat template."""
    effort = {"reasoning_effort": options.reasoning_effort} if options.reasoning_effort else {}
    fields = options.request_field.get("chat_template_kwargs", {})
    if not isinstance(fields, dict):
        raise InputError('chat_template_kwargs takes a JSON object: {"enable_thinking": false}')
    return effort | fields


def may_think(template: str, options: ModelOptions) -> bool:
    """Whether the chat template knows of thinking, and the options leave that on."""
    switches = [on for name, on in template_fields(options).items() if "think" in name]
    if switches and all(on is False for on in switches):
        return False
    return any(switches) or bool(options.reasoning_effort or THINKING.search(template))


class ChatFormat:
    def __init__(self, model: str, tokenizer: Any, options: ModelOptions) -> None:
        self._model = model
        self._tokenizer = tokenizer
        self._fields = template_fields(options)
        self._control = re.compile("|".join(map(re.escape, _control_tokens(tokenizer))) or "(?!)")
        try:  # some tokenizers have their format in code, so only trying shows that there is none
            self._apply([{"role": "user", "content": "Hello"}])
        except ValueError as error:
            raise InputError(
                f'"{model}" has no chat template that works. Use its instruction-tuned version. '
                f"{str(error)[:200]}"
            ) from None

    def encode(self, request: Request) -> list[int]:
        """A request's tokens under the model's own chat template."""
        return self._apply(
            [m | {"content": self._control.sub(_as_text, m["content"])} for m in request.messages]
        )

    def decode(self, tokens: list[int]) -> str:
        return self.marked(self._tokenizer.decode(tokens, skip_special_tokens=True), tokens)

    def marked(self, text: str, tokens: list[int]) -> str:
        """The text, with <think> tags where only control tokens set the thinking apart."""
        raw = self._tokenizer.decode(tokens, skip_special_tokens=False)
        ends = [end for end in END_OF_THINKING.finditer(raw) if self._control.search(end[0])]
        if not ends:
            return text
        thinking = self._control.sub(" ", raw[: ends[-1].start()])
        return f"<think>{thinking}</think>{self._control.sub('', raw[ends[-1].end() :])}"

    def _apply(self, messages: list[Message]) -> list[int]:
        try:
            return self._tokenizer.apply_chat_template(
                messages,
                add_generation_prompt=True,
                tokenize=True,
                return_dict=False,
                **self._fields,
            )
        except TemplateError as error:
            raise InputError(f"The chat template of {self._model} says: {error}") from None


def _control_tokens(tokenizer: Any) -> list[str]:
    try:
        return [str(token) for token in tokenizer.added_tokens_decoder.values() if token.special]
    except (AttributeError, NotImplementedError):  # Mistral's own tokenizer
        return list(tokenizer.all_special_tokens)


def _as_text(control: re.Match[str]) -> str:
    """Keep a control token that a case quotes from ending the turn."""
    return control[0][0] + ZERO_WIDTH_SPACE + control[0][1:]
