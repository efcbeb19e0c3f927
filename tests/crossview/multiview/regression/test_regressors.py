import numpy as np
import pytest

from crossview.multiview.regression.regressors import (
    Reduction,
    from_targets,
    gaussian_process,
    learn_parameters,
    multiple_linear,
    ridge,
    to_targets,
)

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(80, 2)), RNG.normal(size=(6, 2))
Y = np.sin(2 * X) + X[:, ::-1] + RNG.normal(0, 0.1, X.shape)
NORMAL = (Y - Y.mean(0)) / Y.std(0)


def equation_3(a, b, theta):
    return (
        theta[0] * np.exp(-theta[1] / 2 * np.square(a[:, None] - b).sum(-1)) + theta[2] + theta[3] * a @ b.T
    )


def equation_6(theta):
    return equation_3(X, X, theta) + np.eye(len(X)) / theta[4]


def equation_7(theta):
    covariance = equation_6(theta)
    return sum(np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y) for y in NORMAL.T) / 2


def test_mean_and_variance_are_equations_8_and_9():
    theta = np.array([1.5, 0.7, 0.2, 0.3, 25])
    mean, deviation = gaussian_process(theta).fit(X, Y).predict(NEW, return_std=True)
    k, inverse = equation_3(X, NEW, theta), np.linalg.inv(equation_6(theta))
    variance = np.diag(equation_3(NEW, NEW, theta) - k.T @ inverse @ k) + 1 / theta[4]
    np.testing.assert_allclose(mean, Y.mean(0) + Y.std(0) * (k.T @ inverse @ NORMAL), atol=1e-6)
    np.testing.assert_allclose(deviation**2, variance[:, None] * Y.var(0), atol=1e-6)


def test_the_learned_parameters_minimise_equation_7_and_find_the_noise():
    theta = learn_parameters(X, Y)
    for change in np.exp(0.2 * np.r_[np.eye(5), -np.eye(5)]):
        assert equation_7(theta * change) > equation_7(theta) - 1e-2
    assert Y.std() / np.sqrt(theta[4]) == pytest.approx(0.1, rel=0.25)


def test_multiple_linear_regression_fits_squares_and_ridge_does_not():
    def bowl(x):
        return 1 + x @ [2, -1] + x**2 @ [0.5, 3]

    np.testing.assert_allclose(multiple_linear().fit(X, bowl(X)).predict(NEW), bowl(NEW))
    np.testing.assert_allclose(ridge().fit(X, X @ [2, -1]).predict(NEW), NEW @ [2, -1], atol=1e-3)
    assert np.abs(ridge().fit(X, bowl(X)).predict(NEW) - bowl(NEW)).mean() > 1


def test_the_views_are_reduced_to_100_values_about_one_from_their_mean():
    features = np.random.default_rng(1).normal(5, 3, (150, 180))
    reduced = Reduction.learn(features)(features)
    assert reduced.shape == (150, 100)
    assert np.square(reduced).sum(1).mean() == pytest.approx(1, rel=0.02)


def test_yaws_either_side_of_the_wrap_average_to_it():
    mean = to_targets(np.array([[170.0, 1], [-170, 3]])).mean(0, keepdims=True)
    assert np.abs(from_targets(mean)[0]) == pytest.approx([180, 2])
