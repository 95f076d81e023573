"""Terms, formulas, encoding and imputation: from columns to a design matrix."""
