// Two-parameter item response: pupils answer some of the questions.
data {
  int<lower=0> N, P, Q;
  array[N] int<lower=1, upper=P> pupil;
  array[N] int<lower=1, upper=Q> question;
  array[N] int<lower=0, upper=1> correct;
}
parameters {
  vector[P] ability;
  vector[Q] difficulty;
  vector<lower=0>[Q] discrimination;
}
model {
  ability ~ std_normal();
  difficulty ~ normal(0, 1.5);
  discrimination ~ lognormal(0, 0.4);
  correct ~ bernoulli_logit(discrimination[question] .* (ability[pupil] - difficulty[question]));
}
