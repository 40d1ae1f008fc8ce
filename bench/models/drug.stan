// A drug absorbed from the gut and cleared by an enzyme that saturates: a differential equation.
functions {
  vector flow(real t, vector amount, real absorption, real capacity, real half_load) {
    real absorbed = absorption * amount[1];
    return [-absorbed, absorbed - capacity * amount[2] / (half_load + amount[2])]';
  }
}
data {
  int<lower=1> T;
  real<lower=0> dose;
  array[T] real<lower=0> hours;
  vector[T] measured;
}
parameters {
  real<lower=0> absorption, capacity, half_load, sigma;
}
model {
  array[T] vector[2] amount = ode_rk45(flow, [dose, 0]', 0, hours, absorption, capacity, half_load);
  absorption ~ lognormal(0, 0.5);
  capacity ~ lognormal(0, 0.5);
  half_load ~ lognormal(1, 0.5);
  sigma ~ lognormal(-1, 0.5);
  measured ~ normal(amount[:, 2], sigma);
}
