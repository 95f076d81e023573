/** The log likelihood of yes/no outcomes, from log odds that are negated for the events. */
real binary_log_likelihood(vector signed_log_odds) {
  // In two steps, or stanc would turn these vectorized calls into a scalar log1p_exp.
  vector[rows(signed_log_odds)] odds = exp(signed_log_odds);
  return -sum(log(odds + 1.0));
}

/**
 * Proportional hazards, with a baseline that is constant within intervals.
 *
 * @param log_hazard each patient's, in the first interval
 * @param steps each interval's log hazard less the first's
 * @param exposure each patient's time in each interval
 */
real survival_log_likelihood(vector log_hazard, vector steps, data vector event,
                             data matrix exposure, data vector interval_events) {
  return dot_product(event, log_hazard) + dot_product(interval_events, steps)
         - dot_product(exp(log_hazard), exposure * exp(steps));
}

/** Normal errors. The rows may be any that have the same sums of products as the n patients. */
real continuous_log_likelihood(vector expected, real log_sigma, data vector y, data int n) {
  return -n * log_sigma - 0.5 * exp(-2 * log_sigma) * dot_self(y - expected);
}
