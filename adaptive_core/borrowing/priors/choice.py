"""Which priors a study can use, and which it gets if the user names none."""

from adaptive_core.borrowing.priors.kinds import KINDS, PriorKind, named
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.errors import InputError
from adaptive_core.study.study import Study


def obstacle(kind: PriorKind, study: Study) -> str | None:
    """Why `kind` cannot be used, or None if it can."""
    if kind.borrows and not study.histories:
        return f"{kind.name} needs a history (--historical or --historical-model)."
    if kind.borrows and not kind.is_additive and (lack := _lack_of_errors(study)):
        return f"{kind.name} needs {lack} The drift prior needs none (--method drift)."
    return None


def _lack_of_errors(study: Study) -> str | None:
    """The end of a sentence about the first history that has no standard errors."""
    bare = next((old.table for old in study.histories if not old.has_uncertainty), None)
    if bare is None:
        return None
    if not bare.has_size:
        return f"standard errors, and {bare.name} is a points score, which has none."
    size = "behind its equation (--historical-n)"
    if study.current.family.is_risk:
        size = "and of events behind its equation (--historical-n and --historical-events)"
    return (
        f"standard errors, and {bare.name} has none. To get them, give the number of patients "
        f"{size}."
    )


def why_missing(study: Study) -> str | None:
    """Why some of the methods cannot be used, or None if all can."""
    missing = [key for key, kind in KINDS.items() if obstacle(kind, study)]
    if not missing:
        return None
    lack = _lack_of_errors(study) or "a history."
    return f"{named(missing)} need {lack}"


def usable_methods(study: Study) -> list[str]:
    return [key for key, kind in KINDS.items() if not obstacle(kind, study)]


def default_method(study: Study) -> str:
    """SAB where it can be used, else another prior that borrows, else the horseshoe."""
    return max(usable_methods(study), key=lambda key: (key == Prior().method, KINDS[key].borrows))


def why_this_method(study: Study, prior: Prior) -> str | None:
    """What to say if the user named no method, and the usual one could not be used."""
    kind = KINDS[default_method(study)]
    if prior.names_method or kind is prior.kind:
        return None
    which = "An old model" if len(study.histories) > 1 else "The old model"
    lack = f"{which} has no standard errors" if kind.borrows else "There is no history"
    return f"{lack}, so the {kind.name.lower()} prior is used, which needs none."


def prior_for(study: Study, prior: Prior) -> Prior:
    """`prior` with its method settled. A method that the study cannot use is refused."""
    prior = prior if prior.names_method else prior.with_settings(method=default_method(study))
    if problem := obstacle(prior.kind, study):
        raise InputError(problem)
    return prior
