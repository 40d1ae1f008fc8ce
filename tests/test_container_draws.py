"""Generators of containers against their moments."""

import container_table as table
import numpy as np
from scipy import special, stats

S = np.array([[2, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 0.5]])
P = np.array([[0.7, 0.2, 0.1], [0, 0.5, 0.5], [0.3, 0.3, 0.4]])
MU, THETA, CUTS = np.array([1, -2, 0.5]), np.array([0.2, 0.5, 0.3]), np.array([-0.5, 1])
DATA = {"S": S, "P": P, "mu": MU, "theta": THETA, "cuts": CUTS}
VARIANCES = np.outer(np.diag(S), np.diag(S))


def category(chances):
    """The mean and variance of a draw from 1, 2, 3."""
    mean = np.arange(1, 4) @ chances
    return mean, np.arange(1, 4) ** 2 @ chances - mean**2


def ordinal(noise):
    return category(np.diff(noise.cdf(np.r_[-np.inf, CUTS - 0.3, np.inf])))


def counts(chances, spread=1.0):
    return 10 * chances, 10 * chances * (1 - chances) * spread


def dirichlet(alpha):
    return stats.dirichlet.mean(alpha), stats.dirichlet.var(alpha)


NORMAL = S, S**2 + VARIANCES
WISHART = 5.5 * S, 5.5 * (S**2 + VARIANCES)
INVERSE_WISHART = S / 16, stats.invwishart.var(20, S)
LKJ = np.eye(3), (1 - np.eye(3)) / (2 * 1.5 + 2)
LOGITS = special.expit(S @ THETA + MU)

# The type, the draw, and its elements' means and variances. Products of deviations test the covariances.
DRAWS = [
    ("int", "categorical_rng(theta)", *category(THETA)),
    ("int", "categorical_rng([0, 1, 0]')", 2, 0),
    ("int", "categorical_logit_rng(mu)", *category(special.softmax(MU))),
    ("int", "ordered_logistic_rng(0.3, cuts)", *ordinal(stats.logistic)),
    ("int", "ordered_probit_rng(0.3, cuts)", *ordinal(stats.norm)),
    ("array[3] int", "multinomial_rng(theta, 10)", *counts(THETA)),
    ("array[3] int", "multinomial_rng([0.5, 0.5, 0]', 10)", *counts(np.array([0.5, 0.5, 0]))),
    ("array[3] int", "multinomial_logit_rng(mu, 10)", *counts(special.softmax(MU))),
    ("array[3] int", "dirichlet_multinomial_rng(4 * theta, 10)", *counts(THETA, 14 / 5)),
    ("array[3] int", "bernoulli_logit_glm_rng(S, mu, theta)", LOGITS, LOGITS * (1 - LOGITS)),
    ("array[3] int", "hmm_latent_rng(S, P, theta)", *category(table.hidden_markov(S, P, THETA)[1])),
    ("vector[3]", "dirichlet_rng(4 * theta)", *dirichlet(4 * THETA)),
    ("vector[3]", "dirichlet_rng(1e-3 * theta)", *dirichlet(1e-3 * THETA)),
    ("matrix[3, 3]", "outer(multi_normal_rng(mu, S) - mu)", *NORMAL),
    ("matrix[3, 3]", "outer(multi_normal_cholesky_rng({theta', mu'}, L)[2] - mu)", *NORMAL),
    ("vector[3]", "multi_student_t_rng(9, mu, S)", MU, np.diag(S) * 9 / 7),
    ("vector[3]", "multi_student_t_cholesky_rng(9, {theta, mu}, L)[2]", MU, np.diag(S) * 9 / 7),
    ("matrix[3, 3]", "lkj_corr_rng(3, 1.5)", *LKJ),
    ("matrix[3, 3]", "tcrossprod(lkj_corr_cholesky_rng(3, 1.5))", *LKJ),
    ("matrix[3, 3]", "wishart_rng(5.5, S)", *WISHART),
    ("matrix[3, 3]", "multiply_lower_tri_self_transpose(wishart_cholesky_rng(5.5, L))", *WISHART),
    ("matrix[3, 3]", "inv_wishart_rng(20, S)", *INVERSE_WISHART),
    ("matrix[3, 3]", "multiply_lower_tri_self_transpose(inv_wishart_cholesky_rng(20, L))", *INVERSE_WISHART),
    ("real", "sum(multi_normal_rng(rep_vector(1, 20), identity_matrix(20) + 0.5))", 20, 220),
    ("real", "lkj_corr_rng(8, 2)[8, 5]", 0, 1 / 11),
    ("real", "wishart_rng(9, identity_matrix(7))[7, 6]", 0, 9),
]


def test_moments(posterity):
    model = f"""functions {{ matrix outer(vector x) {{ return x * x'; }} }}
        data {{ matrix[3, 3] S, P; vector[3] mu, theta; vector[2] cuts; }}
        transformed data {{ matrix[3, 3] L = cholesky_decompose(S); }}
        generated quantities {{ {" ".join(f"{kind} x{i} = {draw};" for i, (kind, draw, *_) in enumerate(DRAWS))} }}"""
    columns = posterity.sample(model, DATA, "--chains", 1, "--draws", 6000).draws()
    for i, (_, draw, mean, variance) in enumerate(DRAWS):
        x = np.concatenate([values for name, values in columns.items() if name.split(".")[0] == f"x{i}"]).T
        for sample, wanted in ((x, mean), ((x - np.ravel(mean)) ** 2, variance)):
            error = sample.std(0) / np.sqrt(len(sample))
            assert (abs(sample.mean(0) - np.ravel(wanted)) <= 4.5 * error + 1e-12).all(), draw
