"""Runs one of OpenCV's cascade files in both ways, without OpenCV.

python opencv_cascade.py haarcascade_frontalface_default.xml photo.jpg
"""

import sys

import numpy as np
from PIL import Image

import boostlocal
from boostlocal.opencv import CascadeClassifier

if len(sys.argv) != 3:
    sys.exit(__doc__)
cascade, photo = sys.argv[1:]
rgb = np.asarray(Image.open(photo).convert("RGB"))

# As a program written for cv2 does, on a BGR image.
classifier = CascadeClassifier(cascade)
for x, y, width, height in classifier.detectMultiScale(rgb[..., ::-1], minNeighbors=3):
    print(f"CascadeClassifier: {width}x{height} at ({x}, {y})")

# As an ordinary detector, whose score is the number of windows on the object.
found = boostlocal.load(cascade).detect(rgb)
for (x, y, width, height), score in zip(found.xywh, found.scores, strict=True):
    print(f"Detector: {width:g}x{height:g} at ({x:g}, {y:g}), score {score:g}")
