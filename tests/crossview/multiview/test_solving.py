import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crossview.multiview.solving import Beliefs, best_move
from crossview.skeleton import JOINTS, PARENTS


@given(st.integers(0, 10**6))
def test_folding_the_tree_gives_the_plain_least_squares_answer(seed):
    rng = np.random.default_rng(seed)
    of_joints, of_bones = Beliefs.none(1), Beliefs.none(1)
    itself = np.eye(JOINTS)
    rows, wanted = [], []
    for beliefs, which in ((of_joints, itself), (of_bones, itself - itself[np.maximum(PARENTS, 0)])):
        weight = 10 ** rng.uniform(-2, 4, JOINTS)
        slope, miss = rng.normal(size=(JOINTS, 2, 3)), rng.normal(size=(JOINTS, 2))
        beliefs.add(slice(None), weight[None], slope[None], miss[None])
        rows.append(np.einsum("j,jna,jk->jnka", np.sqrt(weight), slope, which).reshape(-1, 3 * JOINTS))
        wanted.append((np.sqrt(weight)[:, None] * miss).ravel())
    plain = np.linalg.lstsq(np.concatenate(rows), np.concatenate(wanted))[0]
    np.testing.assert_allclose(best_move(of_joints, of_bones).ravel(), plain, atol=1e-4)
