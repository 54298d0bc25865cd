"""boostlocal demo"""

from importlib.resources import as_file, files
from pathlib import Path

import click
from PIL import Image

import boostlocal
from boostlocal.cli import options
from boostlocal.cli.pictures import annotated
from boostlocal.io.images import read_pixels
from boostlocal.io.tables import writing_csv
from boostlocal.shapes import scene

_SCENES = {"train": range(40), "test": range(40, 60)}


@click.command()
@click.argument("folder", type=options.PATH, default="boostlocal-demo")
def demo(folder: Path) -> None:
    """Train on generated signs, then find a face.

    The scenes, the model and the pictures go to FOLDER, by default boostlocal-demo.
    """
    if folder.exists() and any(folder.iterdir()) and not (folder / "signs").is_dir():
        raise ValueError(f"{folder} holds other files; give the demo a new folder")
    for split, seeds in _SCENES.items():
        _write_scenes(folder / "signs" / split, seeds)
    signs = boostlocal.train(folder / "signs", steps=100, samples=2000, mining=0.2)
    signs.save(folder / "signs.blm")
    result = boostlocal.evaluate(signs, folder / "signs")
    click.echo(f"Signs: average precision {result.average_precision:.2f} on new scenes")
    picture, _ = scene(60, signs=8, size=(640, 480))
    annotated(signs, picture, signs.detect(picture)).save(folder / "signs.png")

    faces = boostlocal.load("face")
    with as_file(files("boostlocal.cli") / "astronaut.jpg") as path:
        photo = read_pixels(path)
    found = faces.detect(photo)
    annotated(faces, photo, found).save(folder / "face.png")
    click.echo(f"Faces: {len(found)} in a photo of Eileen Collins (NASA, public domain)")
    click.echo(f"Look at {folder / 'signs.png'} and {folder / 'face.png'}")


def _write_scenes(folder: Path, seeds: range) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    header = ("image", "label", "xmin", "ymin", "xmax", "ymax")
    with writing_csv(folder / "labels.csv", header) as write:
        for seed in seeds:
            pixels, boxes = scene(seed)
            Image.fromarray(pixels).save(folder / f"{seed}.jpg", quality=92)
            for box in boxes.round(1).tolist():
                write([f"{seed}.jpg", "sign", *box])
