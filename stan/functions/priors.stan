/**
 * Gamma^2, where H = inverse(Gamma) S inverse(Gamma). Each form has a `PriorKind.gamma_squared`
 * in Python, which must say the same.
 *
 * @param trust phi / eta
 * @param variances the history's, one for each row of A
 */
vector history_gamma_squared(data int form, real trust, real not_phi, data vector variances) {
  int p = rows(variances);
  vector[p] gamma_squared;
  if (form == 1) {
    gamma_squared = rep_vector(trust, p) + not_phi / 225 * variances;
  } else {
    real s = fmin(fmax(0.07 * not_phi / fmax(trust, 1e-12), 0.001), 15);
    gamma_squared = 1 ./ (rep_vector(square(s), p) + variances);
  }
  return gamma_squared;
}
