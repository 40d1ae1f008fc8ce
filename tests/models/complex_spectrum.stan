// A Whittle likelihood, and a circuit's complex impedance.
data { int N; vector[N] x, y, t; }
transformed data { vector[N] power = square(abs(fft(y))) / N; }
parameters { real<lower=-1, upper=1> phi; real<lower=0> sigma; complex gain; complex_vector[2] pole; }
transformed parameters {
  complex_vector[N] response;
  for (n in 1:N) response[n] = gain / (1 + 1i * t[n] * pole[1]) + conj(pole[2]) ^ 2;
}
model {
  for (n in 2:N %/% 2) power[n] ~ exponential(norm(1 - phi * exp(-2i * pi() * (n - 1) / N)) / sigma ^ 2);
  x ~ normal(get_real(response), 2);
  y ~ normal(get_imag(inv_fft(response .* fft(x))), 3);
  target += -abs(sqrt(gain)) + cos(arg(sum(pole)));
}
generated quantities { complex_matrix[2, 2] outer = pole * pole'; complex turned = polar(sigma, phi) * log(gain); }
