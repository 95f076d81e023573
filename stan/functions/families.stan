/** The log likelihood of yes/no outcomes, from log odds that are negated for the events. */
real binary_log_likelihood(vector signed_log_odds) {
  // In two steps, or stanc would turn these vectorized calls into a scalar log1p_exp.
  vector[rows(signed_log_odds)] odds = exp(signed_log_odds);
  return -sum(log(odds + 1.0));
}
