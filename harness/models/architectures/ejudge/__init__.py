"""`ejudge` (Wei et al., ACL 2024, section 4): elements, then category and rule, then a verdict."""

from harness.models.architectures.ejudge.judge import Judge
from harness.models.architectures.ejudge.one_pass import OnePass
from harness.models.architectures.ejudge.recipe import EJudgeRecipe
from harness.models.architectures.ejudge.two_passes import TwoPasses


class EJudge(Judge):
    """EJudge (Wei et al., 2024): crime elements, category, legal rule and a verifier."""

    @classmethod
    def form(cls, recipe: EJudgeRecipe) -> type[Judge]:
        return OnePass if recipe.one_pass else TwoPasses


ARCHITECTURE = EJudge
