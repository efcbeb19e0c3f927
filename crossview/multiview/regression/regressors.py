"""From the views' features to joint angles: the paper's Gaussian process and its two linear baselines."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, Kernel, WhiteKernel
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from crossview.arrays import Floats

_COMPONENTS = 100
_TUNING_FRAMES = 300  # each step of the search costs their number cubed
_FIRST_GUESS = np.array([1.0, 1.0, 0.1, 0.1, 10.0])


@dataclass(frozen=True, eq=False)
class Reduction:
    """PCA of the concatenated views, scaled so that the training frames lie about 1 from their mean."""

    mean: Floats
    axes: Floats

    @classmethod
    def learn(cls, features: Floats) -> Self:
        pca = PCA(min(_COMPONENTS, *features.shape), random_state=0).fit(features)
        return cls(pca.mean_, pca.components_.T / np.sqrt(pca.explained_variance_.sum()))

    def __call__(self, features: Floats) -> Floats:
        return (features - self.mean) @ self.axes


def kernel(parameters: Floats) -> Kernel:
    """Eq. 3 with the noise of Eq. 6, from theta 0 to 3 and the noise's precision xi."""
    theta_0, theta_1, theta_2, theta_3, xi = parameters.tolist()
    return (
        ConstantKernel(theta_0) * RBF(theta_1**-0.5)
        + ConstantKernel(theta_2)
        + ConstantKernel(theta_3) * DotProduct(0, "fixed")
        + WhiteKernel(1 / xi)
    )


def learn_parameters(inputs: Floats, targets: Floats) -> Floats:
    """The five parameters of `kernel` that minimise Eq. 7, summed over the targets [N, A]."""
    some = np.random.default_rng(0).permutation(len(inputs))[:_TUNING_FRAMES]
    search = GaussianProcessRegressor(kernel(_FIRST_GUESS), normalize_y=True)
    with warnings.catch_warnings():
        # The targets are centred, so theta 2 rightly ends at its lower bound.
        warnings.simplefilter("ignore", ConvergenceWarning)
        search.fit(inputs[some], targets[some])
    theta_0, length, theta_2, theta_3, noise = np.exp(search.kernel_.theta)
    return np.array([theta_0, length**-2, theta_2, theta_3, 1 / noise])


def gaussian_process(parameters: Floats) -> GaussianProcessRegressor:
    """Once fitted, it predicts Eq. 8, and with `return_std` the root of Eq. 9."""
    return GaussianProcessRegressor(kernel(parameters), optimizer=None, normalize_y=True)


def multiple_linear() -> Pipeline:
    """Eq. 10 and 11: least squares on an intercept, the inputs and their squares."""
    return make_pipeline(FunctionTransformer(lambda x: np.hstack([x, x**2])), LinearRegression())


def ridge() -> RidgeCV:
    """Linear, with the penalty chosen by leaving one frame out."""
    return RidgeCV(np.logspace(-3, 3, 13))


def to_targets(angles: Floats) -> Floats:
    """[T, A + 1] from angles [T, A]. The torso's yaw wraps round, so it becomes a cosine and a sine."""
    yaw = np.radians(angles[:, :1])
    return np.hstack([np.cos(yaw), np.sin(yaw), angles[:, 1:]])


def from_targets(targets: Floats) -> Floats:
    return np.hstack([np.degrees(np.arctan2(targets[:, 1:2], targets[:, :1])), targets[:, 2:]])
