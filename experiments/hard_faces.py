"""Altered copies of grey photos, with the kinds of faces that a model's labels leave out.

The training faces were labelled by a model, so few are badly lit, blurred, drawn or hidden.
"""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageFilter

from boostlocal.core.arrays import Array
from boostlocal.core.boxes import areas, centres, sides
from boostlocal.io.images import read_pixels
from boostlocal.io.photos import Photo

_USUAL_SIDE = 40
_HEAD = np.array([0.68, 0.9])  # The radii of a head, in sides of its face's box.


def blurred(photo: Photo, rng: np.random.Generator) -> Photo:
    return _with_pixels(photo, _smoothed(photo, rng.uniform(0.03, 0.07)))


def dim(photo: Photo, rng: np.random.Generator) -> Photo:
    """The faces and some other places lie in shade. The photo is soft and grainy."""
    grey = _smoothed(photo, rng.uniform(0.005, 0.03))
    # A face that is dark already must stay visible.
    gain = min(rng.uniform(9, 22) / (_spread(photo, grey) + 1), 1) ** 0.5
    shade = np.zeros(grey.shape)
    for centre in _places(photo, grey, rng):
        radii = _HEAD * _side(photo) * rng.uniform(0.8, 1.1)
        aside = rng.choice([0, 0, -1, 1]) * radii * (0.7, 0)
        shade = np.maximum(shade, _ellipse(grey.shape, centre + aside, radii, 0.4))
    share = rng.uniform(0.5, 2)  # Of the dimming, out of 2, that the shade brings.
    grey = grey * gain ** (2 - share + share * shade) + rng.uniform(0, 40)
    return _with_pixels(photo, grey + rng.normal(0, rng.uniform(0, 7), grey.shape))


def harsh(photo: Photo, rng: np.random.Generator) -> Photo:
    """The faces are lit from one side, and the shadows are black or the highlights white."""
    grey = read_pixels(photo.image).astype(float)
    radii, light = _HEAD * _side(photo), rng.uniform(0, 2 * np.pi)
    for centre in _places(photo, grey, rng):
        away = radii * (np.cos(light), np.sin(light)) * rng.uniform(0.9, 1.2)
        grey *= 1 - rng.uniform(0, 0.65) * _ellipse(grey.shape, centre + away, radii, 0.3)
    lost = rng.uniform(0.1, 0.5)
    kept = (lost, 0.99) if rng.random() < 0.7 else (0.01, 1 - lost)
    faces = [_inside(grey, box) for box in photo.xyxy[~photo.ignored]] or [grey]
    bounds = np.array([np.quantile(face, kept) for face in faces])
    least, most = bounds.min(), bounds.max()  # Every face stays visible.
    shares = np.clip((grey - least) / max(most - least, 30), 0, 1) ** rng.uniform(0.8, 1.6)
    return _with_pixels(photo, rng.uniform(0, 25) + shares * rng.uniform(110, 240))


def printed(photo: Photo, rng: np.random.Generator) -> Photo:
    """A scan of a newspaper: soft and dull, with a screen of dots."""
    grey = _smoothed(photo, rng.uniform(0.01, 0.04))
    grey = 255 * (grey / 255) ** rng.uniform(0.7, 1.8) * rng.uniform(0.5, 1) + rng.uniform(0, 50)
    y, x = np.ogrid[: grey.shape[0], : grey.shape[1]]
    rate, angle = 2 * np.pi / rng.uniform(2.2, 4), rng.uniform(0, np.pi / 2)
    cos, sin = rate * np.cos(angle), rate * np.sin(angle)
    dots = np.cos(cos * x + sin * y) + np.cos(cos * y - sin * x) + rng.normal(0, 1, grey.shape)
    return _with_pixels(photo, grey + dots * rng.uniform(0.05, 0.25) * _spread(photo, grey))


def drawn(photo: Photo, rng: np.random.Generator) -> Photo:
    """Ink wherever the photo is darker than its surroundings, with a blank border."""
    width = rng.uniform(0.012, 0.02)
    fine, coarse = _smoothed(photo, width), _smoothed(photo, width * rng.uniform(2, 3.5))
    darker = np.pad(((coarse - fine) / (coarse + 40))[2:-2, 2:-2], 2)
    least, most = np.quantile(darker, (rng.uniform(0.68, 0.88), 0.97))
    ink = np.clip((darker - least) / (most - least + 0.01), 0, 1)
    return _with_pixels(photo, rng.uniform(150, 255) * (1 - rng.uniform(0.4, 1) * ink))


def cut_off(photo: Photo, rng: np.random.Generator) -> Photo:
    """An edge of the photo passes through one face."""
    grey, face = read_pixels(photo.image), rng.choice(photo.xyxy[~photo.ignored])
    frame, edge = np.array([0, 0, *grey.shape[::-1]]), rng.choice(4, p=(0.4, 0.1, 0.4, 0.1))
    through = face[edge] + rng.uniform(0.1, 0.4) * (face[edge - 2] - face[edge])
    frame[edge] = np.clip(round(through), 0, frame[2 + edge % 2])
    left, top, right, bottom = frame
    xyxy = np.clip(photo.xyxy - np.tile(frame[:2], 2), 0, np.tile(frame[2:] - frame[:2], 2))
    share = areas(xyxy) / areas(photo.xyxy)
    some = sides(xyxy).min(axis=1) >= 2
    ignored = photo.ignored | (share < 0.5)
    return Photo(grey[top:bottom, left:right], xyxy[some], photo.labels[some], ignored[some])


def hidden(photo: Photo, rng: np.random.Generator) -> Photo:
    """A mirrored head, or some other part of the photo, stands in front of one face."""
    grey, (face, part) = read_pixels(photo.image), rng.choice(photo.xyxy[~photo.ignored], (2, 1))
    source = Image.fromarray(grey)  # Another photo might be one that training holds out.
    is_head, own_side = rng.random() < 0.5, sides(part).mean()
    middle = centres(part)[0] if is_head else rng.uniform(0.2, 0.8, 2) * source.size
    side, angle = sides(face).mean() * rng.uniform(0.9, 1.4), rng.uniform(-0.2, np.pi + 0.2)
    away = _HEAD * side + sides(face)[0] * rng.uniform(-0.05, 0.22)
    centre, scale = centres(face)[0] + away * (np.cos(angle), np.sin(angle)), own_side / side
    down = scale if is_head else -scale  # Upside down, the part shows no unlabelled face.
    x, y = middle + (scale, -down) * centre
    mapping = grey.shape[::-1], Image.Transform.AFFINE, (-scale, 0, x, 0, down, y)
    front = np.array(source.transform(*mapping, Image.Resampling.BILINEAR, fillcolor=90))
    cover = _ellipse(grey.shape, centre, _HEAD * side, 0.08)
    lost = np.array([_inside(cover, box).mean() > 0.55 for box in photo.xyxy])
    photo = replace(photo, ignored=photo.ignored | lost)
    if is_head:
        box = np.hstack([centre - side / 2, centre + side / 2])
        clipped = np.clip(box, 0, np.tile(grey.shape[::-1], 2))[None]
        if sides(clipped).min() >= 2:
            ignored = np.append(photo.ignored, areas(clipped)[0] < 0.6 * side**2)
            labels = np.append(photo.labels, photo.labels[0])
            photo = Photo(grey, np.vstack([photo.xyxy, clipped]), labels, ignored)
    return _with_pixels(photo, grey + cover * (front - grey.astype(float)))


def piece_of(background: Photo, rng: np.random.Generator) -> Photo:
    """A part of a photo without faces, of the size of a face's crop."""
    grey, side = read_pixels(background.image), rng.integers(32, 72)
    top, left = rng.integers(np.maximum(np.subtract(grey.shape, side), 1))
    return Photo(grey[top : top + side, left : left + side])


def enlarged(background: Photo, rng: np.random.Generator) -> Photo:
    """A soft close-up of a photo without faces. It shows spots too small for a scan of that."""
    image, zoom = Image.fromarray(read_pixels(background.image)), rng.uniform(1.5, 3)
    size = np.multiply(image.size, 1.2).astype(int)
    corner = rng.uniform(0, image.size - size / zoom)
    part = *corner, *(corner + size / zoom)
    return Photo(np.array(image.resize(tuple(size), Image.Resampling.BICUBIC, part)))


def shrunk(background: Photo, rng: np.random.Generator) -> Photo:
    """A whole photo without faces, about as small as a face's crop."""
    image = Image.fromarray(read_pixels(background.image))
    size = np.multiply(image.size, rng.uniform(32, 96) / min(image.size))
    return Photo(np.array(image.resize(tuple(size.astype(int)))))


def _side(photo: Photo) -> float:
    faces = photo.xyxy[~photo.ignored]
    return float(np.median(sides(faces))) if len(faces) else _USUAL_SIDE


def _spread(photo: Photo, grey: Array) -> float:
    """The standard deviation of the tones in the dullest face."""
    return min((_inside(grey, box).std() for box in photo.xyxy[~photo.ignored]), default=40)


def _places(photo: Photo, grey: Array, rng: np.random.Generator) -> Array:
    """The faces' centres and some other points, so that what is done there marks no face."""
    elsewhere = rng.uniform(0, grey.shape[::-1], (0 if photo.is_crop else 3, 2))
    return np.vstack([centres(photo.xyxy), elsewhere])


def _smoothed(photo: Photo, share: float) -> Array:
    """Blurred, with a spread of this share of a face's side."""
    image = Image.fromarray(read_pixels(photo.image))
    return np.array(image.filter(ImageFilter.GaussianBlur(share * _side(photo))), float)


def _ellipse(shape: tuple[int, ...], centre: Array, radii: Array, softness: float) -> Array:
    y, x = np.ogrid[: shape[0], : shape[1]]
    distances = np.hypot((x - centre[0]) / radii[0], (y - centre[1]) / radii[1])
    return np.clip((1 - distances) / softness + 0.5, 0, 1)


def _inside(values: Array, box: Array) -> Array:
    left, top, right, bottom = np.clip(box, 0, np.tile(values.shape[::-1], 2) - 1).astype(int)
    return values[top : bottom + 1, left : right + 1]


def _with_pixels(photo: Photo, grey: Array) -> Photo:
    return replace(photo, image=np.rint(grey).clip(0, 255).astype(np.uint8))
