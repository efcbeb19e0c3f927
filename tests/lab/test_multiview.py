import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from crossview.methods.learned import Learned
from crossview.models import Runtime
from lab.multiview.balance import triangulate
from lab.multiview.field import event_errors
from lab.multiview.measures import take_error_mm
from lab.render.cast import Cast
from tests.poses import known_poses, turned

TIMES_S, WALK = known_poses("walk")


def test_the_error_forgives_one_rotation_and_scale_but_not_one_for_each_frame():
    assert take_error_mm(1.3 * turned(WALK, 2.0, 0.4) + 5, WALK) == pytest.approx(0, abs=1e-6)
    assert take_error_mm(turned(WALK, TIMES_S), WALK) > 50


def test_triangulation_outvotes_one_wrong_camera():
    rotations = Rotation.from_euler("y", [[0], [1.5], [3], [4.5]]).as_matrix()
    projections = np.diag([1000, 1000, 1]) @ np.dstack([rotations, np.tile([0, 0, 4], (4, 1))])
    seen = np.einsum("cij,tkj->tkci", projections, np.dstack([WALK, np.ones(WALK.shape[:2])]))
    points = seen[..., :2] / seen[..., 2:]
    points[:, :, 0] += 150
    world, _ = triangulate(projections, points, np.ones(points.shape[:-1]))
    assert np.linalg.norm(world - WALK, axis=-1).max() < 0.02


def test_more_views_of_a_rendered_event_give_a_better_pose(shared):
    errors = event_errors(Learned(Runtime("cpu")), Cast.load(shared, "held-out"), seed=0)
    assert errors["3 views"] < errors["2 views"] < errors["1 view"] < 250
