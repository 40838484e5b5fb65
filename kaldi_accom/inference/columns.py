"""The columns that name a row of results, and how the sheet's own are kept apart from the results'."""

from collections.abc import Sequence

from kaldi_accom.corpus.tracks import NAMES

WHO = [*NAMES, "partner"]
COVARIATE = "covariate:"


def plain_names(columns: Sequence[str]) -> list[str]:
    """Covariates get their own names back, with `sheet_` in front where a result has that name."""
    plain = [name.removeprefix(COVARIATE) for name in columns]
    both = zip(columns, plain, strict=True)
    return [f"sheet_{new}" if new != old and new in columns else new for old, new in both]
