// The baseline: the published parameterization, beta = theta .* z, vectorized.
functions {
  #include ../stan/functions/history.stan
}
data {
  int<lower=0> n;
  int<lower=1> K;
  matrix[n, K] x;
  array[n] int<lower=0, upper=1> y;
  vector<lower=0>[1] intercept_scale;
  vector<lower=0>[K] c;
  real<lower=0> d;
  real<lower=0> global_df;
  real<lower=0> local_df;
  int<lower=0, upper=K> p;
  vector[p] m;
  matrix[p, p] S;
  matrix[p, K] A;
  vector<lower=0>[p] gamma_squared_at_zero;
  real<lower=0> eta_shape;
  vector<lower=0, upper=1>[K] released;
  int<lower=0, upper=K> n_tilde;
  real<lower=0> c_tilde;
  real<lower=0> tilde_shape;
  real<lower=0, upper=1> phi_mean;
  real<lower=0> phi_sd;
}
transformed data {
  int has_history = p > 0;
  matrix[p, p] S_inverse_root = identity_matrix(p);
  if (has_history) {
    S_inverse_root = mdivide_left_tri_low(cholesky_decompose(S), identity_matrix(p));
  }
}
parameters {
  real mu;
  vector[K] z;
  vector<lower=0>[K] lambda;
  real<lower=0> tau;
  vector<lower=0, upper=1>[has_history] phi;
  vector<lower=0>[has_history] eta;
  vector<lower=0>[n_tilde] lambda_tilde_squared;
}
transformed parameters {
  vector[K] theta;
  {
    real trust = has_history ? phi[1] : 0;
    vector[K] precision = inv_square(d) + (1 - trust * released) ./ square(tau * (c .* lambda));
    if (n_tilde > 0) {
      precision += append_row(zeros_vector(K - n_tilde),
                              trust / square(c_tilde) * inv(lambda_tilde_squared));
    }
    theta = inv_sqrt(precision);
  }
  vector[K] beta = theta .* z;
}
model {
  mu ~ logistic(0, intercept_scale[1]);
  z ~ std_normal();
  lambda ~ student_t(local_df, 0, 1);
  tau ~ student_t(global_df, 0, 1);
  if (has_history) {
    phi ~ normal(phi_mean, phi_sd);
    eta ~ inv_gamma(eta_shape, eta_shape);
    lambda_tilde_squared ~ inv_gamma(tilde_shape, tilde_shape);
    vector[p] gamma = sqrt(phi[1] / eta[1] + (1 - phi[1]) * gamma_squared_at_zero);
    target += history_log_factor(beta, theta, gamma, A, m, S, S_inverse_root);
  }
  y ~ bernoulli_logit_glm(x, mu, beta);
}
