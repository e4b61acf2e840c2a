"""Image segmentation."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import fspath
from typing import Literal, Self

import numpy as np

from structpred import _arrays, _native
from structpred._arrays import Array, Data
from structpred._base import Learning, Path, Stored

# Pillow's modes whose channels are not grey or red, green and blue.
_OTHER_MODES = {"P", "PA", "CMYK", "YCbCr", "HSV", "LAB"}


def _picture(image: Data) -> Array:
    is_other = hasattr(image, "getpalette") and image.mode in _OTHER_MODES
    pixels = np.asarray(image.convert("RGB") if is_other else image)
    if pixels.ndim not in (2, 3) or (pixels := np.atleast_3d(pixels)).shape[2] not in (1, 2, 3, 4):
        raise ValueError(
            f"a picture has a height, a width and up to 4 channels, not the shape {pixels.shape}"
        )
    white = 1 if pixels.dtype.kind in "fb" else 65535 if pixels.dtype.str[1:] == "u2" else 255
    colours = _arrays.floats(
        pixels[..., [0, 1, 2] if pixels.shape[2] > 2 else [0, 0, 0]], "a picture", 3
    )
    if not ((colours >= 0) & (colours <= white)).all():
        raise ValueError(f"a picture of {pixels.dtype} must have values from 0 to {white}")
    return np.rint(colours * (65535 / white)).astype(np.uint16)


def _pictures(X: Iterable[Data]) -> list[Array]:
    # Its rows would pass for narrow grey pictures.
    if isinstance(X, np.ndarray) and X.ndim == 3 and X.shape[2] <= 4:
        raise ValueError(f"X has the shape {X.shape} of one picture: put it in a list")
    return [_picture(image) for image in _arrays.items(X)]


def _labelled(X: Iterable[Data], y: Iterable[Data]) -> tuple[list[Array], list[Array]]:
    pictures, masks = _pictures(X), []
    seen: set[int] = set()
    for _, mask in _arrays.zipped(pictures, y):
        classes = _arrays.whole(mask, "a mask", 2, least=-1, most=255)
        seen.update(np.flatnonzero(np.bincount(classes.ravel() + 1)) - 1)
        masks.append(classes.astype(np.uint8))
    if seen - {0} == {255}:
        raise ValueError("255 marks pixels without a label; if it is the object, pass `mask > 0`")
    return pictures, masks


@dataclass(eq=False, repr=False, kw_only=True)
class Segmenter(Stored, Learning):
    """Gives each pixel a class, as `sp segment` does.

    A picture is grey or RGB, with any alpha last. Floats go from 0 to 1, uint16 to 65535, and other
    integers to 255. A mask holds classes from 0 on; 255 and -1 mark pixels without a label.
    """

    _task = "segment"

    size: int = 512
    cell: int = 4
    superpixel: int | None = None
    coupling: Literal["potts", "per-label", "table"] | None = None
    balance: float = 0.5
    feature_steps: int | None = None
    encoder: Path | None = None
    allow_mismatch: bool = False

    def fit(self, X: Iterable[Data], y: Iterable[Data]) -> Self:
        """Train on pictures and their masks."""
        pictures, masks = _labelled(X, y)
        settings = self.get_params() | {"encoder": self.encoder and fspath(self.encoder)}
        return self._keep(_native.fit_segment(pictures, masks, settings, self._options()))

    @property
    def classes_(self) -> list[str]:
        """The name of each class."""
        return self._model.labels()

    def predict(self, X: Iterable[Data]) -> list[Array]:
        """The mask of each picture."""
        pictures = _pictures(X)
        masks = _native.predict_segment(self._model, pictures, self._runner)
        return [
            mask.reshape(picture.shape[:2]) for picture, mask in zip(pictures, masks, strict=True)
        ]

    def predict_proba(self, X: Iterable[Data]) -> list[Array]:
        """For each picture, probabilities of the shape (height, width, classes)."""
        pictures = _pictures(X)
        found = _native.probabilities_segment(self._model, pictures, self._runner)
        return [
            chances.reshape(*picture.shape[:2], -1)
            for picture, chances in zip(pictures, found, strict=True)
        ]

    def evaluate(self, X: Iterable[Data], y: Iterable[Data]) -> dict[str, float]:
        """The `accuracy` and `miou` of the predicted masks."""
        return _native.score_segment(
            self._model, *_labelled(X, y), self.allow_mismatch, self._runner
        )

    def score(self, X: Iterable[Data], y: Iterable[Data]) -> float:
        """The mean over the classes of intersection over union."""
        return self.evaluate(X, y)["miou"]
