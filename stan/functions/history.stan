/**
 * The log of N(A beta | m, H) / N(m | 0, H + A Theta A'), up to a constant, where
 * H = inverse(Gamma) S inverse(Gamma). The denominator is the adaptive prior's normalizing
 * constant. Both densities are taken after scaling by Gamma, whose determinant then cancels.
 *
 * @param theta square root of Theta's diagonal
 * @param gamma Gamma's diagonal
 * @param S_inverse_root a matrix R with R' R = inverse(S)
 */
real history_log_factor(vector beta, vector theta, vector gamma, data matrix A, data vector m,
                        data matrix S, data matrix S_inverse_root) {
  matrix[rows(m), rows(m)] marginal = S + tcrossprod((gamma * theta') .* A);
  vector[rows(m)] scaled_m = gamma .* m;
  return 0.5 * dot_product(scaled_m, mdivide_left_spd(marginal, scaled_m))
         + sum(log(diagonal(cholesky_decompose(marginal))))
         - 0.5 * dot_self(S_inverse_root * (gamma .* (A * beta) - scaled_m));
}

/** The same where H is diagonal. Scaling by a huge Gamma would lose the matrix's symmetry. */
real diagonal_history_log_factor(vector beta, vector theta, vector gamma_squared, data matrix A,
                                 data vector m, data matrix identity) {
  matrix[rows(m), rows(m)] marginal = diag_post_multiply(identity, 1 ./ gamma_squared)
                                      + tcrossprod(diag_post_multiply(A, theta));
  return 0.5 * dot_product(m, mdivide_left_spd(marginal, m))
         + sum(log(diagonal(cholesky_decompose(marginal))))
         + 0.5 * (sum(log(gamma_squared)) - dot_product(gamma_squared, square(A * beta - m)));
}
