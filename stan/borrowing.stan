// Logistic regression under the regularized horseshoe, NAB or SAB (docs/methods.md).
//
// The coefficients are whitened by their approximate conditional posterior given the
// hyperparameters, and the scales are partly centred and bent. All this changes coordinates only,
// so the posterior is exact whatever the pilot says.
//
// Every vector here stays in Stan's faster struct-of-arrays form. append_row, add_diag and the
// triangular solves would undo that: check edits with `stanc --O1 --debug-mem-patterns`.
functions {
  #include functions/scales.stan
  #include functions/history.stan
}
data {
  int<lower=0> n;
  int<lower=1> K;
  int<lower=1, upper=2> n_intercepts;
  // The rows of events are negated, and the predictors are centred by x_centre.
  matrix[n, n_intercepts] signed_intercepts;
  matrix[n, K] signed_x;
  // Use the pilot's quadratic as the likelihood; the caller then corrects it by weighting.
  int<lower=0, upper=1> quadratic_likelihood;

  vector<lower=0>[n_intercepts] intercept_scale;
  vector<lower=0>[K] c;
  real<lower=0> d;
  real<lower=0> global_df;
  real<lower=0> local_df;

  // The history. The horseshoe has p = 0.
  int<lower=0, upper=K> p;
  vector[p] m;
  matrix[p, p] S;
  matrix[p, K] A;
  vector<lower=0>[p] gamma_squared_at_zero;
  real<lower=0> eta_shape;
  // 1 where the horseshoe's pull on a coefficient is multiplied by 1 - phi.
  vector<lower=0, upper=1>[K] released;
  // NAB pulls the last n_tilde coefficients to zero.
  int<lower=0, upper=K> n_tilde;
  real<lower=0> c_tilde;
  real<lower=0> tilde_shape;
  real<lower=0, upper=1> phi_mean;
  real<lower=0> phi_sd;
  // A piecewise linear term in logit(phi), which carries chains between modes.
  int<lower=0> n_knots;
  vector[n_knots] tilt_knots;
  vector[n_knots] tilt_weights;
  real tilt_slope;

  // The pilot. The first n_joint coefficients are whitened together, the rest one by one.
  int<lower=1, upper=K> n_joint;
  matrix[K, K] J;
  vector[K] g;
  vector<lower=0>[K] marginal_precision;
  vector[K] marginal_linear;
  vector[n_intercepts] intercept_centre;
  matrix[n_intercepts, n_intercepts] intercept_root;
  matrix[n_intercepts, K] x_centre;
  // How far each log scale follows the hyperparameter that it would otherwise trade off with.
  vector[K] lambda_follows_tau;
  vector[K] lambda_follows_phi;
  vector[n_tilde] tilde_follows_phi;
  real tau_follows_phi;
  real eta_follows_phi;
  // Linear and quadratic weights that bend a normal u_lambda to the shape of its log scale.
  vector[K] lambda_centre;
  array[2] vector<lower=0>[K] lambda_up;
  array[2] vector<lower=0>[K] lambda_down;
}
transformed data {
  int r = n_joint;
  int rest = K - r;
  int has_history = p > 0;
  int has_phi = has_history && phi_sd > 0;
  vector[K] held_pull = (1 - released) ./ square(c);
  vector[K] released_pull = released ./ square(c);
  matrix[p, p] S_inverse_root = identity_matrix(p);
  real weight_at_zero = 0;
  // With H about S / weight, the history adds weight * B to J and weight * b to g.
  matrix[K, K] B = rep_matrix(0, K, K);
  vector[K] b = zeros_vector(K);
  if (has_history) {
    S_inverse_root = mdivide_left_tri_low(cholesky_decompose(S), identity_matrix(p));
    weight_at_zero = min(gamma_squared_at_zero);
    B = crossprod(S_inverse_root * A);
    b = (S_inverse_root * A)' * (S_inverse_root * m);
  }
  matrix[r, r] identity = identity_matrix(r);
  matrix[r, r] J_joint = J[1 : r, 1 : r];
  matrix[r, r] B_joint = B[1 : r, 1 : r];
  matrix[r, rest] J_cross = J[1 : r, r + 1 : K];
  matrix[r, rest] B_cross = B[1 : r, r + 1 : K];
  vector[r] g_joint = head(g, r);
  vector[r] b_joint = head(b, r);
  vector[rest] h_rest = tail(marginal_precision, rest);
  vector[rest] g_rest = tail(marginal_linear, rest);
}
parameters {
  vector[n_intercepts] z_intercept;
  vector[K] z;
  vector[K] u_lambda;
  vector[1] u_tau;
  array[has_phi] real logit_phi;
  array[has_history] real u_eta;
  vector[n_tilde] u_tilde;
}
transformed parameters {
  vector[K] beta = z;
  // The prior is added here, so that the output need not hold what it shares with the whitening.
  {
    real phi = has_phi ? inv_logit(logit_phi[1]) : phi_mean;
    real one_minus_phi = has_phi ? inv_logit(-logit_phi[1]) : 1 - phi_mean;
    real log_phi = has_phi ? log(phi) : 0;
    real log_one_minus_phi = has_phi ? log(one_minus_phi) : 0;
    real log_eta = has_history ? u_eta[1] + eta_follows_phi * log_phi : 0;
    real trust = has_history ? phi * exp(-log_eta) : 0;

    vector[1] log_tau = u_tau + tau_follows_phi * log_one_minus_phi;
    vector[K] radius = sqrt(square(u_lambda) + 1.0);
    vector[K] up = radius + u_lambda;
    vector[K] down = radius - u_lambda;
    vector[K] up_bend = lambda_up[2] .* up;
    vector[K] down_bend = lambda_down[2] .* down;
    vector[K] rise = up .* (lambda_up[1] + up_bend);
    vector[K] fall = down .* (lambda_down[1] + down_bend);
    vector[K] log_lambda = lambda_centre + rise - fall + log_tau[1] * lambda_follows_tau
                           + log_one_minus_phi * lambda_follows_phi;
    vector[K] inverse_lambda_squared = exp(-2 * log_lambda);
    vector[1] inverse_tau_squared = exp(-2 * log_tau);
    vector[K] precision = inv_square(d)
                          + (inverse_tau_squared[1] * inverse_lambda_squared)
                            .* (held_pull + one_minus_phi * released_pull);
    real log_density = log_half_t_density(log_lambda, inverse_lambda_squared, local_df)
                       + log_half_t_density(log_tau, inverse_tau_squared, global_df)
                       + sum(log((rise + fall + up .* up_bend + down .* down_bend) ./ radius));
    if (n_tilde > 0) {
      vector[n_tilde] log_tilde = u_tilde + log_phi * tilde_follows_phi;
      vector[n_tilde] inverse_tilde_squared = exp(-2 * log_tilde);
      precision[K - n_tilde + 1 : K] = tail(precision, n_tilde)
                                       + phi / square(c_tilde) * inverse_tilde_squared;
      log_density -= tilde_shape * (2 * sum(log_tilde) + sum(inverse_tilde_squared));
    }

    real weight = trust + one_minus_phi * weight_at_zero;
    matrix[r, r] Q = J_joint + weight * B_joint + diag_post_multiply(identity, head(precision, r));
    matrix[r, r] L = cholesky_decompose(Q);
    vector[r] linear = L * head(z, r) + (g_joint + weight * b_joint);
    if (rest > 0) {
      vector[rest] root = sqrt(tail(precision, rest) + h_rest);
      vector[rest] beta_rest = (g_rest ./ root + tail(z, rest)) ./ root;
      beta[r + 1 : K] = beta_rest;
      linear -= J_cross * beta_rest + weight * (B_cross * beta_rest);
      log_density -= sum(log(root));
    }
    beta[1 : r] = mdivide_left_spd(Q, linear);
    log_density += 0.5 * (sum(log(precision)) - dot_product(precision, square(beta)))
                   - sum(log(diagonal(L)));

    if (has_history) {
      vector[p] gamma = sqrt(rep_vector(trust, p) + one_minus_phi * gamma_squared_at_zero);
      log_density += history_log_factor(beta, 1 ./ sqrt(precision), gamma, A, m, S, S_inverse_root)
                     - eta_shape * (log_eta + exp(-log_eta));
    }
    if (has_phi) {
      log_density += log_phi + log_one_minus_phi - 0.5 * square((phi - phi_mean) / phi_sd);
    }
    jacobian += log_density;
  }
}
model {
  vector[n_intercepts] centred = intercept_centre + intercept_root * z_intercept;
  centred - x_centre * beta ~ logistic(0, intercept_scale);
  if (n_knots > 0) {
    target += tilt_slope * logit_phi[1]
              + dot_product(tilt_weights, abs(logit_phi[1] - tilt_knots));
  }
  if (quadratic_likelihood) {
    target += dot_product(beta, g - 0.5 * (J * beta)) - 0.5 * dot_self(z_intercept);
  } else if (n > 0) {
    // In two steps, or stanc would turn these vectorized calls into a scalar log1p_exp.
    vector[n] odds = exp(signed_intercepts * centred + signed_x * beta);
    target += -sum(log(odds + 1.0));
  }
}
