"""Aligned face crops as another camera, lamp and head pose would give them, by a generic depth map of a face."""

import cv2
import numpy as np

from avlive.core.arrays import Array, Floats
from avlive.features.face.edges import blurred
from avlive.features.template import FACE, MOUTH
from avlive.features.warp import Similarity

MAX_YAW, MAX_PITCH = 0.6, 0.25  # radians
AMBIENT_SHARE = 0.25


def augment_faces(faces: Floats, rng: np.random.Generator) -> Floats:
    """(frames, side, side) ``faces`` with one random light, pose, alignment error, gamma, blur and sensor noise."""
    lit = relight_faces(faces, direction=complex(*rng.normal(0, 0.7, 2)))
    error = Similarity(np.exp(complex(*rng.normal(0, 0.04, 2))), complex(*rng.normal(0, (0.06, 0.04))))
    yaw, pitch = rng.uniform(-1, 1, 2) * (MAX_YAW, MAX_PITCH)
    turned = rotate_faces(lit, yaw=yaw, pitch=pitch, alignment=error)
    filmed = blurred(255 * (turned / 255) ** np.exp(rng.normal(0, 0.3)), rng.uniform(0.2, 1.4))
    return rng.normal(filmed, rng.uniform(0, 0.04) * filmed.mean()).clip(min=0).astype(np.float32)


def relight_faces(faces: Floats, *, direction: complex) -> Floats:
    """Replace frontal Lambertian shading by that of a lamp at x + iy ``direction``, one unit in front of the face."""
    points = _get_pixel_positions(faces.shape[-1])
    down, right = np.gradient(_compute_depth(points), FACE.width / faces.shape[-1])
    frontal = (1 + right**2 + down**2) ** -0.5
    oblique = frontal * np.maximum(1 - right * direction.real - down * direction.imag, 0) / np.hypot(1, abs(direction))
    gain = (AMBIENT_SHARE + (1 - AMBIENT_SHARE) * oblique) / (AMBIENT_SHARE + (1 - AMBIENT_SHARE) * frontal)
    return faces * gain.astype(np.float32)


def rotate_faces(faces: Floats, *, yaw: float, pitch: float, alignment: Similarity) -> Floats:
    """Turn the head to the right and down, in radians. ``alignment`` displaces the crop, in face units."""
    side = faces.shape[-1]
    points = alignment.zoom * _get_pixel_positions(side) + alignment.shift
    depth = _compute_depth(points)
    x, y = (points.real - depth * np.sin(yaw)) / np.cos(yaw), (points.imag - depth * np.sin(pitch)) / np.cos(pitch)
    to_pixels = FACE.resized((side, side)).to_face.inverse()
    source = (to_pixels.zoom * (x + 1j * y) + to_pixels.shift).astype(np.complex64)
    columns, rows = source.real.copy(), source.imag.copy()
    return np.array([cv2.remap(f, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for f in faces])


def _get_pixel_positions(side: int) -> Array:
    """(side, side): x + iy of each pixel of a face crop, in face units."""
    to_face = FACE.resized((side, side)).to_face
    return to_face.zoom * (np.arange(side) + 1j * np.arange(side)[:, None]) + to_face.shift


def _compute_depth(points: Array) -> Floats:
    """An ellipsoid with a nose, lips and eye sockets: the distance in front of the eyes, in face units."""
    x, y = points.real, points.imag
    head = 1.1 * np.sqrt(np.maximum(1 - (x / 1.2) ** 2 - ((y - 0.5) / 2.2) ** 2, 0.02)) - 0.9
    nose = 0.4 * np.exp(-((x / 0.22) ** 2) - ((y - 0.62) / np.where(y < 0.62, 0.45, 0.15)) ** 2)
    lips = 0.12 * np.exp(-((x / 0.4) ** 2) - ((y - MOUTH.imag) / 0.3) ** 2)
    sockets = 0.1 * np.exp(-(((np.abs(x) - 0.5) / 0.3) ** 2) - (y / 0.22) ** 2)
    return head + nose + lips - sockets
