"""A legal syllogism, then the verdict."""

from harness.cases import Case
from harness.strategies.driver.llm import Llm


async def reason(case: Case, llm: Llm) -> str:
    prompt = llm.render(step="reason")
    reasoning = await llm.ask(prompt, step="reason")
    if llm.decode == "free":
        return reasoning
    # A constrained reply has no room for reasoning, so the verdict is a turn of its own.
    follow_up = llm.render(step="verdict")[-1]
    turns = [*prompt, {"role": "assistant", "content": reasoning}, follow_up]
    return await llm.answer(turns, step="verdict")
