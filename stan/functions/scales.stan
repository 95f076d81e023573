/**
 * Log density, up to a constant, of the logs of independent half-t(df) scales.
 *
 * @param inverse_square exp(-2 * log_scale), which the caller has already
 */
real log_half_t_density(vector log_scale, vector inverse_square, data real df) {
  return -df * sum(log_scale) - 0.5 * (df + 1) * sum(log(inv(df) + inverse_square));
}

/**
 * The horseshoe's 1 / lambda^2, with its prior. Each u is bent to the shape of its log lambda.
 *
 * @param centre where log lambda lies, given the hyperparameters that it follows
 * @param above linear and quadratic weights of the bend far above the centre
 * @param below the same far below it
 */
vector local_pull_jacobian(vector u, vector centre, data array[] vector above,
                           data array[] vector below, data real df) {
  int K = rows(centre);
  vector[K] radius = sqrt(square(u) + 1.0);
  vector[K] up = radius + u;
  vector[K] down = radius - u;
  vector[K] up_bend = above[2] .* up;
  vector[K] down_bend = below[2] .* down;
  vector[K] rise = up .* (above[1] + up_bend);
  vector[K] fall = down .* (below[1] + down_bend);
  vector[K] log_lambda = centre + rise - fall;
  vector[K] pull = exp(-2 * log_lambda);
  jacobian += log_half_t_density(log_lambda, pull, df)
              + sum(log((rise + fall + up .* up_bend + down .* down_bend) ./ radius));
  return pull;
}

/** The inverse squares of scales whose squares are inverse gamma(shape, shape), with that prior. */
vector inverse_gamma_pull_jacobian(vector log_scale, data real shape) {
  vector[rows(log_scale)] pull = exp(-2 * log_scale);
  jacobian += -shape * (2 * sum(log_scale) + sum(pull));
  return pull;
}
