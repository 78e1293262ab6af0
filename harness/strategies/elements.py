"""EJudge (Wei et al., 2024) as two prompts: extract the crime elements, then judge from them."""

from harness.cases import Case
from harness.strategies.driver.llm import Llm


async def elements(case: Case, llm: Llm) -> str:
    extracted = await llm.ask(llm.render(step="extract"), step="extract")
    return await llm.answer(llm.render(step="judge", elements=extracted), step="judge")
