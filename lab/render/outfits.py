"""New builds and clothes for an avatar: the 84 originals are too few, and all are slim."""

import numpy as np

from crossview.arrays import Floats
from crossview.skeleton import Joint
from lab.render.avatars import Avatar
from lab.render.geometry import unit
from lab.render.mesh import Mesh, Part, join, lathe, lump

_TROUSERS = np.array(
    [[0.2, 0.26, 0.38], [0.33, 0.4, 0.52], [0.5, 0.42, 0.3], [0.35, 0.35, 0.36], [0.25, 0.2, 0.16]]
)


def reshape(rng: np.random.Generator, avatar: Avatar) -> Avatar:
    """Another height, width and leg length."""
    height, width, depth = rng.uniform(0.86, 1.07), rng.uniform(0.92, 1.12), rng.uniform(0.92, 1.3)
    hips, legs = avatar.joints[Joint.PELVIS, 1], rng.uniform(0.93, 1.04)

    def stretch(points: Floats) -> Floats:
        up = np.interp(points[:, 1], [0, hips, 2.2], [0, hips * legs, 2.2])
        return height * np.stack([points[:, 0] * width, up, points[:, 2] * depth], axis=1)

    mesh = join([avatar.mesh._replace(vertices=stretch(avatar.mesh.vertices))])
    return Avatar(avatar.name, mesh, stretch(avatar.joints))


def kit(rng: np.random.Generator, dark: float) -> Floats:
    """Colours [2, 3] for a top and a bottom, each dark with probability about `dark`."""
    trousers = rng.choice(_TROUSERS) * rng.uniform(0.5, 1.3) if rng.random() < 0.45 else _cloth(rng, dark)
    return np.array([_cloth(rng, dark), trousers])


def dress(rng: np.random.Generator, avatar: Avatar, kit: Floats) -> Avatar:
    """Clothes of a random cut in a kit's colours, with coats, skirts, hoods and rucksacks."""
    mesh, joints = avatar.mesh, avatar.joints
    x, y, _ = mesh.vertices.T
    hips, wrist = joints[Joint.PELVIS, 1], joints[Joint.LEFT_WRIST, 0]
    skin = avatar.skin
    top_colour, bottom_colour = kit
    coat = rng.random() < (0.65 if top_colour.max() < 0.3 else 0.3)
    sleeve = wrist if coat or rng.random() < 0.5 else rng.uniform(0.2, 0.45)
    cuff = 0.1 if coat or rng.random() < 0.7 else rng.uniform(0.35, 0.75)
    body, shoes = (mesh.parts != Part.HEAD) & (np.abs(x) < wrist), y < 0.1
    top = body & (y > hips + rng.uniform(-0.1, 0.1)) & (np.abs(x) < sleeve)
    bottom = body & ~top & (y > cuff) & (y < hips + 0.1)

    colours = np.where(body[:, None], skin, mesh.colours)
    colours[top] = _decorate(rng, mesh.vertices[top] - joints[Joint.NECK], top_colour)
    colours[bottom] = bottom_colour
    colours[shoes] = _cloth(rng, 0.6) if rng.random() < 0.75 else 0.85
    hair = (mesh.parts == Part.HEAD) & (mesh.colours.sum(1) < 0.5 * skin.sum())
    hair_colour = np.array([1, 0.8, 0.62]) * rng.choice([0.07, 0.12, 0.2, 0.35, 0.65])
    colours[hair] = hair_colour
    padding = top * rng.uniform(0.012, 0.04) * (1 if coat else 0.3) + bottom * rng.uniform(0, 0.022)
    pieces = [mesh._replace(vertices=mesh.vertices + padding[:, None] * mesh.normals, colours=colours)]

    if coat and rng.random() < 0.6:
        pieces.append(_skirt(rng, pieces[0], hips, rng.uniform(0.1, 0.45), top_colour))
    elif rng.random() < 0.08:
        pieces.append(_skirt(rng, pieces[0], hips, rng.uniform(0.3, 0.75), bottom_colour))
    for odds, anchor, offset, radii, colour, part in (
        (0.4 * coat, Joint.NECK, [0, 0.06, -0.06], [0.14, 0.1, 0.12], top_colour, Part.TORSO),  # hood
        (0.12, Joint.NECK, [0, -0.22, -0.17], [0.17, 0.25, 0.13], _cloth(rng, 0.6), Part.TORSO),  # rucksack
        (0.2, Joint.HEAD, [0, 0.03, -0.03], [0.11, 0.12, 0.11], hair_colour, Part.HEAD),  # more hair
        (0.12, Joint.HEAD, [0, 0, 0.03], [0.11, 0.14, 0.12], (skin + hair_colour) / 2, Part.HEAD),  # blurred
        (0.08, Joint.HEAD, [0, 0.09, 0.01], [0.1, 0.07, 0.13], _cloth(rng, 0.4), Part.HEAD),  # cap
    ):
        if rng.random() < odds:
            size = np.array(radii) * rng.uniform(0.85, 1.2, 3)
            pieces.append(lump(joints[anchor] + offset, size, colour, part, anchor))
    return Avatar(avatar.name, _crease(rng, join(pieces)), joints)


def _cloth(rng: np.random.Generator, dark: float) -> Floats:
    if rng.random() < dark:
        return rng.uniform(0.04, 0.24) * np.exp(rng.normal(0, 0.18, 3))
    grey = rng.uniform(0.2, 0.95)
    return np.asarray(grey + rng.choice([0.08, 0.35, 0.9]) * (rng.random(3) ** 1.5 - grey))


def _decorate(rng: np.random.Generator, points: Floats, colour: Floats) -> Floats:
    """Colours for a top whose vertices [V, 3] are given from the neck."""
    x, y, z = points.T
    patterns = (
        (0.08, np.sin(y * rng.uniform(25, 70)) > 0),  # hoops
        (0.2, (np.abs(x) < rng.uniform(0.03, 0.09)) & (z > 0.03)),  # an open front
        (0.15, (np.hypot(x, y + 0.17) < rng.uniform(0.05, 0.12)) & (z * rng.choice([-1, 1]) > 0)),  # a print
        (0.07, np.abs(x) > 0.2),  # sleeves
        (0.07, y > rng.uniform(-0.1, 0.04)),  # a yoke, or a stripe down the arms
    )
    colours = np.tile(colour, (len(points), 1))
    for odds, where in patterns:
        if rng.random() < odds:
            colours[where] = _cloth(rng, 0.25)
    return colours


def _skirt(rng: np.random.Generator, body: Mesh, hips: float, length: float, colour: Floats) -> Mesh:
    """A tube from the waist to `length` below the hips, which the thighs pull along."""
    seat = body.vertices[np.abs(body.vertices[:, 1] - hips) < 0.1]
    centre, radii = (seat.max(0) + seat.min(0)) / 2, np.ptp(seat, axis=0)[::2] / 2
    drop = np.linspace(length, -0.25, 12)[:, None]
    flare = 1.06 + drop * np.where(drop > 0, rng.uniform(0.2, 0.9), 0.5)
    rings = np.hstack([centre * [1, 0, 1] + (hips - drop) * [0, 1, 0], radii * flare])
    tube = lathe(rings, colour, Part.TORSO, Joint.PELVIS, sides=20)
    x, y, _ = tube.vertices.T
    tube.bones[:, 1] = np.where(y > hips, Joint.NECK, np.where(x > 0, Joint.LEFT_KNEE, Joint.RIGHT_KNEE))
    return tube._replace(blend=np.clip(np.abs(hips - y) / 0.25, 0, 0.75))


def _crease(rng: np.random.Generator, mesh: Mesh) -> Mesh:
    """Folds and wear, as waves in the normals and colours."""
    waves = np.sin(mesh.vertices @ rng.normal(0, 28, (3, 12)) + rng.uniform(0, 7, 12)) / np.sqrt(6)
    normals = unit(mesh.normals + waves @ rng.normal(0, rng.uniform(0.05, 0.35), (12, 3)))
    colours = mesh.colours * np.exp(waves @ rng.normal(0, rng.uniform(0.02, 0.16), (12, 1)))
    return join([mesh._replace(normals=normals, colours=colours)])
