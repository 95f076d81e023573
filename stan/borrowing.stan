// A regression under any of the priors of docs/methods.md.
//
// The coefficients are whitened by their approximate conditional posterior given the
// hyperparameters, and the scales are partly centred and bent. All this changes coordinates only,
// so the posterior is exact whatever the pilot says.
//
// Every vector here stays in Stan's faster struct-of-arrays form. append_row, add_diag, triangular
// solves and a vector made of scalars and data without rep_vector would undo that: check edits
// with `stanc --O1 --debug-mem-patterns`.
functions {
  #include functions/families.stan
  #include functions/history.stan
  #include functions/priors.stan
  #include functions/scales.stan
  #include functions/whitening.stan
}
data {
  int<lower=0> n;
  int<lower=1> K;
  int<lower=1> n_intercepts;
  // The rows as the family lays them out, with the predictors centred by x_centre.
  matrix[n, n_intercepts] row_intercepts;
  matrix[n, K] row_x;
  vector[n] row_y;
  // 1 for a yes/no outcome, 2 for a time to event and 3 for a measurement.
  int<lower=1, upper=3> family;
  int<lower=0> n_patients;
  // Each patient's time in each interval, and its log hazard over the first's from the intercepts.
  int<lower=0> n_intervals;
  matrix[n_intervals > 0 ? n : 0, n_intervals] exposure;
  matrix[n_intervals, n_intercepts] interval_steps;
  vector[n_intervals] interval_events;
  // A quadratic that stands in for any other rows. The caller corrects it by weighting.
  int<lower=0, upper=1> has_stand_in;
  vector[has_stand_in * (n_intercepts + K)] stand_in_linear;
  matrix[rows(stand_in_linear), rows(stand_in_linear)] stand_in_information;
  vector<lower=0>[n_intercepts] intercept_scale;

  // The pull to zero. Each coefficient has its own lambda, or none has.
  vector<lower=0>[K] inverse_c_squared;
  real<lower=0> d;
  real<lower=0> global_df;
  real<lower=0> local_df;
  int<lower=0, upper=K> n_local;
  // NAB pulls the last n_tilde coefficients to zero.
  int<lower=0, upper=K> n_tilde;
  real<lower=0> c_tilde;
  real<lower=0> tilde_shape;
  // 1 for the coefficients that are centres' intercepts, which share a half-normal SD.
  vector<lower=0, upper=1>[K] is_centre;
  real<lower=0> centre_scale;

  // The histories, stacked. The horseshoe has none.
  int<lower=0> n_histories;
  int<lower=0> p;
  vector[p] m;
  matrix[p, p] S;
  matrix[p, K] A;
  vector<lower=0>[p] variances;
  int<lower=1> form;
  // 1 if H is S plus a multiple of I. S has then been rotated to the identity.
  int<lower=0, upper=1> is_additive;
  array[n_histories] vector<lower=0, upper=1>[p] in_history;
  // 1 where the pull on a coefficient is multiplied by 1 - phi.
  array[n_histories] vector<lower=0, upper=1>[K] released;
  int<lower=0, upper=1> has_eta;
  real<lower=0> eta_shape;
  real<lower=0, upper=1> phi_mean;
  real<lower=0> phi_sd;
  // A piecewise linear term in one history's logit(phi), which carries chains between modes.
  int<lower=0> n_knots;
  int<lower=1> tilted;
  vector[n_knots] tilt_knots;
  vector[n_knots] tilt_weights;
  real tilt_slope;
  // The same in log(tau), level beyond its knots.
  int<lower=0> n_tau_knots;
  vector[n_tau_knots] tau_knots;
  vector[n_tau_knots] tau_weights;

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
  vector[n_local] lambda_follows_tau;
  vector[n_local] lambda_follows_phi;
  vector[n_tilde] tilde_follows_phi;
  real tau_follows_phi;
  vector[n_histories] eta_follows_phi;
  vector[n_local] lambda_centre;
  array[2] vector<lower=0>[n_local] lambda_up;
  array[2] vector<lower=0>[n_local] lambda_down;
}
transformed data {
  int r = n_joint;
  int rest = K - r;
  int has_phi = phi_sd > 0;
  int has_centres = sum(is_centre) > 0;
  // Whether H is close to one multiple of S, which makes the whitening cheaper.
  int is_scaled = n_histories == 1 && !is_additive;
  matrix[p, p] S_inverse_root = identity_matrix(p);
  // The histories as independent observations of unit variance.
  matrix[p, K] white_A = A;
  vector[p] white_m = m;
  matrix[K, K] B = rep_matrix(0, K, K);
  vector[K] b = zeros_vector(K);
  if (p > 0) {
    S_inverse_root = mdivide_left_tri_low(cholesky_decompose(S), identity_matrix(p));
    white_A = S_inverse_root * A;
    white_m = S_inverse_root * m;
    B = crossprod(white_A);
    b = white_A' * white_m;
  }
  real weight_at_zero = p > 0 ? min(history_gamma_squared(form, 0, 1, variances)) : 0;
  matrix[r, r] identity = identity_matrix(r);
  matrix[r, r] J_joint = J[1 : r, 1 : r];
  matrix[r, r] B_joint = B[1 : r, 1 : r];
  matrix[r, rest] J_cross = J[1 : r, r + 1 : K];
  matrix[r, rest] B_cross = B[1 : r, r + 1 : K];
  matrix[r, p] A_joint = white_A[ : , 1 : r]';
  matrix[p, rest] A_rest = white_A[ : , r + 1 : K];
  vector[r] g_joint = head(g, r);
  vector[r] b_joint = head(b, r);
  vector[rest] h_rest = tail(marginal_precision, rest);
  vector[rest] g_rest = tail(marginal_linear, rest);
  int n_stand_in = rows(stand_in_linear);
  int first = has_stand_in * n_intercepts;
  matrix[n_stand_in, first] by_intercepts = 0.5 * stand_in_information[ : , 1 : first];
  matrix[n_stand_in, n_stand_in - first] by_beta = 0.5 * stand_in_information[ : , first + 1 : ];
}
parameters {
  vector[n_intercepts] z_intercept;
  vector[K] z;
  vector[n_local] u_lambda;
  vector[1] u_tau;
  array[has_phi * n_histories] real logit_phi;
  array[has_eta * n_histories] real u_eta;
  vector[n_tilde] u_tilde;
  array[has_centres] real log_centre_sd;
  array[family == 3] real log_sigma;
}
transformed parameters {
  vector[K] beta = z;
  // The prior is added here, so that the output need not hold what it shares with the whitening.
  {
    // How far each history is trusted. doubt is the product of their 1 - phi.
    array[max(n_histories, 1)] real trust = rep_array(phi_mean, max(n_histories, 1));
    array[size(trust)] real not_phi = rep_array(1 - phi_mean, size(trust));
    real doubt = 1;
    real any_phi = 0;
    for (h in 1 : n_histories) {
      real phi = phi_mean;
      real log_phi = 0;
      if (has_phi) {
        phi = inv_logit(logit_phi[h]);
        log_phi = log(phi);
        not_phi[h] = inv_logit(-logit_phi[h]);
        jacobian += log_phi + log(not_phi[h]) - 0.5 * square((phi - phi_mean) / phi_sd);
      }
      trust[h] = phi;
      if (has_eta) {
        real log_eta = u_eta[h] + eta_follows_phi[h] * log_phi;
        trust[h] *= exp(-log_eta);
        jacobian += -eta_shape * (log_eta + exp(-log_eta));
      }
      any_phi += doubt * phi;
      doubt *= not_phi[h];
    }
    vector[p] gamma_squared = history_gamma_squared(form, trust[1], not_phi[1], variances);
    for (h in 2 : n_histories) {
      vector[p] own = history_gamma_squared(form, trust[h], not_phi[h], variances);
      gamma_squared = (1 - in_history[h]) .* gamma_squared + in_history[h] .* own;
    }

    // The pull to zero.
    real log_doubt = has_phi ? log(doubt) : 0;
    vector[1] log_tau = u_tau + tau_follows_phi * log_doubt;
    vector[1] global_pull = exp(-2 * log_tau);
    jacobian += log_half_t_density(log_tau, global_pull, global_df);
    if (n_tau_knots > 0) {
      jacobian += dot_product(tau_weights, abs(log_tau[1] - tau_knots));
    }
    vector[K] pull = rep_vector(global_pull[1], K) .* inverse_c_squared;
    for (h in 1 : n_histories) {
      pull = pull .* (1 - released[h] + not_phi[h] * released[h]);
    }
    if (n_local > 0) {
      vector[K] centre = lambda_centre + rep_vector(log_tau[1], K) .* lambda_follows_tau
                         + log_doubt * lambda_follows_phi;
      pull = pull .* local_pull_jacobian(u_lambda, centre, lambda_up, lambda_down, local_df);
    }
    if (has_centres) {
      pull = pull + exp(-2 * log_centre_sd[1]) * is_centre;
      jacobian += log_centre_sd[1] - 0.5 * square(exp(log_centre_sd[1]) / centre_scale);
    }
    vector[K] precision = inv_square(d) + pull;
    if (n_tilde > 0) {
      vector[n_tilde] log_tilde = u_tilde + (has_phi ? log(any_phi) : 0) * tilde_follows_phi;
      precision[K - n_tilde + 1 : K] = tail(precision, n_tilde)
                                       + any_phi / square(c_tilde)
                                         * inverse_gamma_pull_jacobian(log_tilde, tilde_shape);
    }

    // The coefficients, whitened by the pilot's likelihood and the prior.
    real weight = is_scaled * (trust[1] + not_phi[1] * weight_at_zero);
    matrix[r, r] Q = J_joint + weight * B_joint + diag_post_multiply(identity, head(precision, r));
    vector[r] linear = g_joint + rep_vector(weight, r) .* b_joint;
    if (p > 0 && !is_scaled) {
      matrix[r, r] half = diag_post_multiply(A_joint, 0.5 * gamma_squared) * A_joint';
      Q = Q + (half + half');
      linear = linear + A_joint * (gamma_squared .* white_m);
    }
    if (rest > 0) {
      vector[rest] apart = whitened_apart_jacobian(tail(z, rest), tail(precision, rest) + h_rest,
                                                   g_rest);
      beta[r + 1 : K] = apart;
      linear = linear - J_cross * apart - weight * (B_cross * apart);
      if (p > 0 && !is_scaled) {
        linear = linear - A_joint * (gamma_squared .* (A_rest * apart));
      }
    }
    beta[1 : r] = whitened_together_jacobian(head(z, r), Q, linear);

    jacobian += 0.5 * (sum(log(precision)) - dot_product(precision, square(beta)));
    if (is_additive) {
      jacobian += diagonal_history_log_factor(beta, 1 ./ sqrt(precision), gamma_squared, A, m, S);
    } else if (p > 0) {
      jacobian += history_log_factor(beta, 1 ./ sqrt(precision), sqrt(gamma_squared), A, m, S,
                                     S_inverse_root);
    }
  }
}
model {
  vector[n_intercepts] centred = intercept_centre + intercept_root * z_intercept;
  vector[n_intercepts] intercepts = centred - x_centre * beta;
  intercepts ~ logistic(0, intercept_scale);
  if (n_knots > 0) {
    target += tilt_slope * logit_phi[tilted]
              + dot_product(tilt_weights, abs(logit_phi[tilted] - tilt_knots));
  }
  if (family == 3) {
    target += log_sigma[1] + student_t_lupdf(exp(log_sigma[1]) | 3, 0, 1);
  }
  if (has_stand_in) {
    vector[n_intercepts + K] slope = stand_in_linear - by_intercepts * intercepts - by_beta * beta;
    target += dot_product(head(slope, n_intercepts), intercepts) + dot_product(tail(slope, K), beta);
  }
  if (n > 0) {
    vector[n] linear = row_intercepts * centred + row_x * beta;
    if (family == 1) {
      target += binary_log_likelihood(linear);
    } else if (family == 2) {
      target += survival_log_likelihood(linear, interval_steps * intercepts, row_y, exposure,
                                        interval_events);
    } else {
      target += continuous_log_likelihood(linear, log_sigma[1], row_y, n_patients);
    }
  }
}
