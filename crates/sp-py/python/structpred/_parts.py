"""What the estimators of graphs, matchings and flows share when they answer."""

from dataclasses import dataclass
from typing import Any

from structpred._base import OwnFeatures


@dataclass(eq=False, repr=False, kw_only=True)
class Parts(OwnFeatures):
    """Named features that seem to replace those of training are refused, unless allowed."""

    allow_new_features: bool = False

    def _asking(self, *, fixed: bool = False) -> dict[str, Any]:
        allowed = bool(self.allow_new_features)
        return {"runner": self._runner, "allow_new_features": allowed, "fixed": fixed}
