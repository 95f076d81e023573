"""One file for each prior. A subclass of `PriorKind` in this folder is offered everywhere."""

import importlib
import pkgutil

from adaptive_core.borrowing.priors.kinds.kind import PriorKind

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")

KINDS = {kind.key: kind() for kind in sorted(PriorKind.__subclasses__(), key=lambda k: k.rank)}
