"""From a table of patients to a cohort."""
