"""Complex functions against NumPy: their values, and their gradients against differences of NumPy's values."""

import numpy as np
import pytest

RNG = np.random.default_rng(4)
POINT = RNG.normal(size=2 * 37)
DIRECTIONS = RNG.normal(size=(3, len(POINT)))
SETUP = """
    complex_vector[37] all = to_complex(p[1:37], p[38:74]);
    complex z = all[1], w = all[2];
    complex_vector[3] u = all[3:5], v = all[6:8];
    complex_matrix[3, 3] A = to_matrix(all[9:17], 3, 3);
    complex_matrix[4, 3] B = to_matrix(all[18:29], 4, 3);
    complex_matrix[3, 3] H = A + conj(A)';
    real x = p[30];"""


def names(p):
    z = p[:37] + 1j * p[37:]
    a = z[8:17].reshape(3, 3).T
    named = {"all": z, "z": z[0], "w": z[1], "u": z[2:5], "v": z[5:8], "A": a, "B": z[17:29].reshape(3, 4).T}
    return {**named, "H": a + a.conj().T, "x": p[29]}


def standard(vectors):
    return vectors * np.abs(vectors[0]) / vectors[0]


def eigen(a):
    values, vectors = np.linalg.eig(a)
    order = np.lexsort((-values.imag, np.round(np.abs(values), 9)))
    return standard(vectors[:, order]), values[order]


NUMPY = {**vars(np), "fft": np.fft, "eigen": eigen, "standard": standard}
CIRCULAR = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
SCALARS = {
    **{f"{f}(z)": f"{f}(z)" for f in ["exp", "log", "log10", "sqrt", "abs", "conj", *CIRCULAR]},
    **{f"a{f}(z)": f"arc{f}(z)" for f in CIRCULAR},
    "arg(z) + norm(w) + norm(x) + get_imag(x)": "angle(z) + abs(w)**2 + x * x",
    "polar(2 + x, x) + proj(z) + to_complex() + to_complex(x)": "(2 + x) * exp(1j * x) + z + x",
    "(z - 2) * w / (3i + x * z) + 1 / w - z / x": "(z - 2) * w / (3j + x * z) + 1 / w - z / x",
    "(1e200 * z) / (1e200 * w)": "z / w",
    "z^w + z^2 + 2^z + (0 * w)^3 + (0 * w)^0": "z**w + z**2 + 2**z + 1",
    "(z == w) + 2 * (z != x) + 4 * (z == z)": "6",
    "x > 0 ? -z : +w": "-z if x > 0 else w",
    "sqrt(to_complex(-4, 0))": "2j",
    "prod(u) + prod(B) + sum(A) + trace(A)": "prod(u) + prod(B) + sum(A) + trace(A)",
    "dot_product(u, v') + dot_self(u) + u' * v": "vdot(u, v) + vdot(u, u) + u @ v",
}
CONTAINERS = {
    "all .* conj(reverse(all)) ./ (all + z) - x": "all * conj(all[::-1]) / (all + z) - x",
    "abs(all) - z / all": "abs(all) - z / all",
    "pow(u, v) + u .^ 3": "u**v + u**3",
    "B * A * u + get_real(B) * v + B * get_imag(u) * z": "B @ A @ u + B.real @ v + B @ u.imag * z",
    "u * v'": "outer(u, v)",
    "B / A": "B @ linalg.inv(A)",
    "u' / A": "u @ linalg.inv(A)",
    "diag_pre_multiply(u, A) + diag_post_multiply(A, v')": "diag(u) @ A + A @ diag(v)",
    "add_diag(A, z) + add_diag(A, u)": "2 * A + diag(u + z)",
    "rows_dot_product(A, H) + columns_dot_product(A, H)'": "sum(A * H, 1) + sum(A * H, 0)",
    "rows_dot_self(A) + columns_dot_self(B)'": "sum(abs(A)**2, 1) + sum(abs(B)**2, 0)",
    "cumulative_sum(append_row(u, x))": "cumsum(append(u, x))",
    **{f"fft(all[1:{n}])": f"fft.fft(all[:{n}])" for n in (1, 2, 6, 32, 37)},
    "inv_fft(p)": "fft.ifft(append(all.real, all.imag))",
    "fft2(B)": "fft.fft2(B)",
    "inv_fft2(B)": "fft.ifft2(B)",
}
DECOMPOSITIONS = {
    "eigenvalues(A)": "eigen(A)[1]",
    "eigenvectors(A)": "eigen(A)[0]",
    "eigenvalues(get_real(A))": "eigen(A.real)[1]",
    "eigenvalues_sym(H)": "linalg.eigvalsh(H)",
    "eigenvectors_sym(H)": "standard(linalg.eigh(H)[1])",
    "singular_values(B)": "linalg.svd(B)[1]",
    "svd_U(B)": "standard(linalg.svd(B, False)[0])",
    "diag_post_multiply(svd_U(B'), singular_values(B')) * conj(svd_V(B'))'": "B.T",
    "complex_schur_decompose_u(A) * complex_schur_decompose_t(A) * conj(complex_schur_decompose_u(A))'": "A",
    "sum(abs(complex_schur_decompose_t(A)[3, 1:2])) * u": "0 * u",
}
CASES = {**{f"[{stan}]": truth for stan, truth in SCALARS.items()}, **CONTAINERS, **DECOMPOSITIONS}


@pytest.mark.parametrize("stan", CASES)
def test_value_and_gradient(posterity, stan):
    formula = compile(CASES[stan], "truth", "eval")

    def truth(p):
        values = np.ravel(eval(formula, NUMPY, names(p)), order="F")
        weights = np.arange(1, len(values) + 1)
        return np.sin(weights) @ values.real + np.cos(weights) @ np.imag(values)

    size = np.size(eval(formula, NUMPY, names(POINT)))
    body = f"""{SETUP}
        complex_vector[{size}] result = to_vector({stan});
        for (k in 1:{size}) total += sin(k) * get_real(result[k]) + cos(k) * get_imag(result[k]);"""
    functions = f"functions {{ real f(vector p) {{ real total = 0; {body} return total; }} }}"
    traced = posterity.logp(f"{functions} parameters {{ vector[74] p; }} model {{ target += f(p); }}", None, [POINT])[0]
    plain = posterity.logp(f"{functions} data {{ vector[74] p; }} model {{ target += f(p); }}", {"p": POINT})[0]
    slopes = [(truth(POINT + step) - truth(POINT - step)) / 2e-6 for step in 1e-6 * DIRECTIONS]
    assert [traced["lp"], plain["lp"]] == pytest.approx([truth(POINT)] * 2, rel=1e-11, abs=1e-11)
    assert DIRECTIONS @ traced["grad"] == pytest.approx(slopes, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("[1i, 2] + [1i, 2, 3]", "sizes must match"),
        ("to_complex([1, 2], [1, 2, 3])", "do not match"),
        ("eigenvalues([[1i, 2]])", "must be square"),
        ("eigenvalues([[1i / 0]])", "must be finite"),
        ("eigenvalues_sym([[1, 1i], [2i, 1]])", "conjugate transpose"),
    ],
)
def test_refusals(posterity, call, words):
    assert words in posterity.refusal(f"transformed data {{ print({call}); }}")
