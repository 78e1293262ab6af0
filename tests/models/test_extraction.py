from harness.cases import Case, Example, Prediction, Span
from harness.models.extraction import extraction_scores


def test_extraction_is_scored_by_clause_and_by_character():
    case = Case("1", "Ann lied, took it, and ran.", ("Ann",))
    annotated = (Span(4, 8, "subjective"), Span(10, 17, "act"))
    extracted = (Span(9, 18, "act"), Span(18, 27, "result"))
    charges = {"Ann": ("theft",)}
    scores = extraction_scores(
        [Example(case, charges, {"Ann": annotated})],
        [Prediction("1", charges, evidence={"Ann": extracted})],
    )
    assert scores["all"] == {"sentence": 50, "token": round(100 * 2 * 7 / (11 + 18), 2)}
