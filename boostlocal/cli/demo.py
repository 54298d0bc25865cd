"""boostlocal demo"""

from functools import partial
from importlib.resources import as_file, files
from pathlib import Path

import click
from PIL import Image

import boostlocal
from boostlocal.cli import options
from boostlocal.cli.outputs import MODEL, OutputKind, Outputs, drawing_kind
from boostlocal.cli.pictures import save_picture
from boostlocal.core.arrays import Floats
from boostlocal.io.images import read_pixels
from boostlocal.shapes import scene

_SCENES = {"train": range(40), "test": range(40, 60)}


@click.command()
@click.argument("folder", type=options.PATH, default="boostlocal-demo")
@options.overwrite
def demo(folder: Path, overwrite: bool) -> None:
    """Train on generated signs, then find a face.

    The scenes, the model and the pictures go to FOLDER, by default boostlocal-demo.
    """
    _check_folder(folder, overwrite)
    for split, seeds in _SCENES.items():
        _write_scenes(folder / "signs" / split, seeds)
    signs = boostlocal.train(folder / "signs/train/labels.csv", preset="fast")
    signs.save(folder / "signs.blm")
    result = boostlocal.evaluate(signs, folder / "signs/test/labels.csv")
    click.echo(f"Signs: average precision {result.average_precision:.2f} on new scenes")
    picture, _ = scene(60, signs=8, size=(640, 480))
    save_picture(signs.detect(picture).draw(picture), folder / "signs.png", "demo")

    faces = boostlocal.load("face")
    with as_file(files("boostlocal.cli") / "astronaut.jpg") as path:
        photo = read_pixels(path)
    found = faces.detect(photo)
    save_picture(found.draw(photo), folder / "face.png", "demo")
    click.echo(f"Faces: {len(found)} in a photo of Eileen Collins (NASA, public domain)")
    click.echo(f"Look at {folder / 'signs.png'} and {folder / 'face.png'}")


def _check_folder(folder: Path, overwrite: bool) -> None:
    picture = drawing_kind("demo")
    first_scene = folder / "signs/train/0.jpg"
    is_demo = first_scene.is_file() and picture.recognises(first_scene)
    if folder.is_dir() and any(folder.iterdir()) and not (is_demo or overwrite):
        raise ValueError(
            f"{folder} holds other files; give the demo a new folder, or add --overwrite"
        )
    kinds = {"signs.blm": MODEL, "signs.png": picture, "face.png": picture}
    for split, seeds in _SCENES.items():
        labels = OutputKind("the demo's own labels", partial(_has_labels_of, seeds))
        kinds[f"signs/{split}/labels.csv"] = labels
        kinds |= {f"signs/{split}/{seed}.jpg": picture for seed in seeds}
    outputs = Outputs([], overwrite)
    for name, kind in kinds.items():
        outputs.claim(folder / name, kind, new_folders=True)


def _write_scenes(folder: Path, seeds: range) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    boxes_of = {}
    for seed in seeds:
        pixels, boxes_of[seed] = scene(seed)
        save_picture(Image.fromarray(pixels), folder / f"{seed}.jpg", "demo")
    (folder / "labels.csv").write_bytes(_labels_csv(boxes_of))


def _has_labels_of(seeds: range, path: Path) -> bool:
    return path.read_bytes() == _labels_csv({seed: scene(seed)[1] for seed in seeds})


def _labels_csv(boxes_of: dict[int, Floats]) -> bytes:
    lines = ["image,label,xmin,ymin,xmax,ymax\n"]
    for seed, boxes in boxes_of.items():
        lines += [f"{seed}.jpg,sign,{','.join(map(str, box))}\n" for box in boxes.round(1).tolist()]
    return "".join(lines).encode()
