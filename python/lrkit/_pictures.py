"""Images and video."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import floats
from ._keywords import Background, Inpaint, checked
from ._report import Report, announce, fitting, warn

WHITE = 255


class Layers(NamedTuple):
    """Each frame without what moves, and a mask that is True there."""

    background: NDArray[Any]
    mask: NDArray[np.bool_]


@overload
def inpaint(
    image: Any,
    mask: Any = None,
    *,
    return_report: Literal[False] = False,
    **options: Unpack[Inpaint],
) -> NDArray[Any]: ...
@overload
def inpaint(
    image: Any, mask: Any = None, *, return_report: Literal[True], **options: Unpack[Inpaint]
) -> tuple[NDArray[Any], Report]: ...
def inpaint(
    image: Any, mask: Any = None, *, return_report: bool = False, **options: Unpack[Inpaint]
) -> NDArray[Any] | tuple[NDArray[Any], Report]:
    """A copy of `image`, of its dtype, with the missing pixels filled.

    `image` is height × width, with or without channels last. A pixel is missing if it is non-zero
    in `mask`, or NaN. The options are those of `svd`, with `rank`, `lam` and `method` as in
    `lr inpaint`.

    >>> image = np.array([[20, 40, 60], [40, 80, 255], [60, 120, 180]], np.uint8)
    >>> print(inpaint(image, image == 255)[1])
    [ 40  80 120]
    """
    samples = floats(image, "image", 2, 3)
    shape, samples = samples.shape, np.atleast_3d(samples)
    holes = np.isnan(samples)
    if mask is not None:
        marks = floats(mask, "mask", 2, 3)
        if marks.shape not in (shape, shape[:2]):
            raise ValueError(f"the mask has the shape {marks.shape}, but the image has {shape}")
        holes |= np.atleast_3d(marks != 0)
    missing = np.ascontiguousarray(holes.any(axis=2), np.uint8)
    with fitting(checked(options, Inpaint)) as chosen:
        fills, fields = _native.inpaint(samples, missing, chosen)
    if not holes.any():
        warn(["no pixel is missing, so the result is a copy"])
    report = announce(fields)
    result = np.array(image)
    result[holes.reshape(shape)] = _as_type(fills[holes], result.dtype)
    return (result, report) if return_report else result


@overload
def background(
    frames: Any, *, return_report: Literal[False] = False, **options: Unpack[Background]
) -> Layers: ...
@overload
def background(
    frames: Any, *, return_report: Literal[True], **options: Unpack[Background]
) -> tuple[Layers, Report]: ...
def background(
    frames: Any, *, return_report: bool = False, **options: Unpack[Background]
) -> Layers | tuple[Layers, Report]:
    """Separate a fixed camera's video into `(background, mask)`.

    `frames` is count × height × width, with or without 3 colours last, or a list of such frames.
    The background has their shape and dtype. The fit works on 256 levels: values in 0 to 1, or
    beyond 0 to 255, are stretched to those and back. The options are those of `svd`, with `rank`,
    `method` and `raw_mask` as in `lr background`.

    >>> frames = np.full((10, 4, 4), 100, np.uint8)
    >>> frames[3, 1, 2] = 20
    >>> print(np.argwhere(background(frames, raw_mask=True).mask))
    [[3 1 2]]
    """
    clip = _stacked(frames)
    levels, low, step = _to_levels(clip)
    with fitting(checked(options, Background)) as chosen:
        scene, mask, fields = _native.background(levels.reshape(*clip.shape[:3], -1), chosen)
    report = announce(fields)
    scene = scene.reshape(-1, *clip.shape[1:])
    restored = scene if clip.dtype == np.uint8 else _as_type(low + step * scene, clip.dtype)
    layers = Layers(restored, mask.reshape(scene.shape[:3]) > 0)
    return (layers, report) if return_report else layers


def _stacked(frames: Any) -> NDArray[Any]:
    frames = list(frames) if isinstance(frames, Iterator) else frames
    for index, frame in enumerate(frames if isinstance(frames, Sequence) else []):
        if (shape := np.shape(frame)) != (first := np.shape(frames[0])):
            raise ValueError(f"frame {index} has the shape {shape}, but frame 0 has {first}")
    clip = np.asarray(frames)
    if clip.size == 0 or clip.ndim < 3 or clip.shape[3:] not in ((), (1,), (3,)):
        raise ValueError(
            f"frames must be count × height × width, or that × 3, but have the shape {clip.shape}"
        )
    return clip


def _to_levels(clip: NDArray[Any]) -> tuple[NDArray[np.uint8], float, float]:
    """8-bit levels, with the `low` and `step` for which a value is `low + step * level`."""
    if clip.dtype == np.uint8:
        return np.ascontiguousarray(clip), 0.0, 1.0
    if clip.dtype.kind not in "biuf":
        raise ValueError(f"frames must hold real numbers, not {clip.dtype}")
    low, high = float(clip.min()), float(clip.max())
    if not np.isfinite(high - low):
        raise ValueError("frames must hold only finite numbers")
    if low >= 0 and high <= WHITE:
        low, high = 0.0, 1.0 if high <= 1 else WHITE
    step = (high - low) / WHITE or 1.0
    levels = [np.rint((frame.astype(float) - low) / step).astype(np.uint8) for frame in clip]
    return np.array(levels), low, step


def _as_type(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The nearest values of this type."""
    if dtype.kind in "iu":
        values = np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values >= 0.5 if dtype.kind == "b" else values.astype(dtype)
