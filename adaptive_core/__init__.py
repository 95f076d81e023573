"""Update a clinical risk model, borrowing from the old one as far as the new data allow.

The public names are listed in `__init__.pyi`, and each is imported on first use. Their examples
take for granted `import adaptive_core as ac`, and a `study`, a `cohort` and a `fit`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
