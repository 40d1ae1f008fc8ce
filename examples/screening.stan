// Someone has tested positive for a rare illness. Are they ill?
data {
  real<lower=0, upper=1> prevalence, sensitivity, specificity;
  int<lower=0, upper=1> positive;
}
parameters {
  int<lower=0, upper=1> ill;
}
model {
  ill ~ bernoulli(prevalence);
  positive ~ bernoulli(ill ? sensitivity : 1 - specificity);
}
