"""One question for each defendant."""

import asyncio

from harness.cases import Case
from harness.strategies.driver.llm import Llm


async def per_defendant(case: Case, llm: Llm) -> dict[str, tuple[str, ...]]:
    async def charges_of(name: str) -> tuple[str, ...]:
        reply = await llm.answer(llm.render(defendant=name), defendant=name)
        return await llm.read(reply, defendant=name)

    found = await asyncio.gather(*map(charges_of, case.defendants))
    return dict(zip(case.defendants, found, strict=True))
