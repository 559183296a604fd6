"""Built-in candidates, polynomials and fitting over folds."""
