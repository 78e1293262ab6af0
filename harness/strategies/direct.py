"""One question for the whole case."""

from harness.cases import Case
from harness.strategies.driver.llm import Llm


async def direct(case: Case, llm: Llm) -> str:
    return await llm.answer(llm.render())
