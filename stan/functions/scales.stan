/**
 * Log density, up to a constant, of the logs of independent half-t(df) scales.
 *
 * @param inverse_square exp(-2 * log_scale), which the caller has already
 */
real log_half_t_density(vector log_scale, vector inverse_square, data real df) {
  return -df * sum(log_scale) - 0.5 * (df + 1) * sum(log(inv(df) + inverse_square));
}
