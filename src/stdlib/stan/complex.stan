// Functions of complex scalars. With a complex argument, a call of f goes to complex_f if there is one.

real arg(complex z) { return atan2(get_imag(z), get_real(z)); }
real norm(complex z) { return square(get_real(z)) + square(get_imag(z)); }
complex polar(real r, real theta) { return to_complex(r * cos(theta), r * sin(theta)); }
complex proj(complex z) {
  if (!is_inf(get_real(z)) && !is_inf(get_imag(z))) return z;
  return to_complex(positive_infinity(), get_imag(z) < 0 ? -0.0 : 0.0);
}

int complex_logical_eq(complex a, complex b) { return get_real(a) == get_real(b) && get_imag(a) == get_imag(b); }
int complex_logical_neq(complex a, complex b) { return !(a == b); }

complex complex_exp(complex z) {
  real r = exp(get_real(z));
  return to_complex(r * cos(get_imag(z)), get_imag(z) == 0 && is_inf(r) ? 0.0 : r * sin(get_imag(z)));
}
complex complex_log(complex z) { return to_complex(log(abs(z)), arg(z)); }
complex complex_log10(complex z) { return log(z) / log10(); }
complex complex_pow(complex z, complex w) {
  if (is_data(w) && w == 2) return z * z;
  if (z == 0 && (get_real(w) > 0 || w == 0)) return w == 1 ? z : to_complex(w == 0);
  return exp(w * log(z));
}
