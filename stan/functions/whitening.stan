/** Coefficients from z, for a normal posterior with this precision matrix and linear term. */
vector whitened_together_jacobian(vector z, matrix precision, vector linear) {
  matrix[rows(linear), rows(linear)] root = cholesky_decompose(precision);
  jacobian += -sum(log(diagonal(root)));
  return mdivide_left_spd(precision, root * z + linear);
}

/** The same for coefficients that are taken to be independent. */
vector whitened_apart_jacobian(vector z, vector precision, data vector linear) {
  vector[rows(linear)] root = sqrt(precision);
  jacobian += -sum(log(root));
  return (linear ./ root + z) ./ root;
}
