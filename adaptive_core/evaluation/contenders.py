"""The models that a comparison sets side by side."""

from dataclasses import dataclass, field

from adaptive_core.borrowing.priors.choice import default_method, prior_for, usable_methods
from adaptive_core.borrowing.priors.kinds import KINDS
from adaptive_core.borrowing.priors.prior import NO_BORROWING, PRESETS, Prior
from adaptive_core.evaluation.comparators import EXTENDED, NEW_INTERCEPT, PUBLISHED, RECALIBRATED
from adaptive_core.study.study import Study

HORSESHOE, POOLED = NO_BORROWING.method, "pooled"


@dataclass(frozen=True)
class Contender:
    """`label` takes no part in equality, so a method's results are remembered under any label."""

    key: str
    label: str = field(compare=False)
    prior: Prior | None = None

    @property
    def is_sampled(self) -> bool:
        return self.prior is not None or self.key == POOLED


@dataclass(frozen=True, eq=False)
class Contenders:
    """`methods` are distinct. `aliases` maps a key such as `sab_user` to the preset it equals.

    `chosen` is the user's model, and `old` the one that it would replace. `usual` is the
    study's default method.
    """

    methods: dict[str, Contender]
    aliases: dict[str, str]
    chosen: str
    old: str
    usual: str

    @property
    def borrowing(self) -> str:
        """The model that shows whether borrowing helps, even if the user chose not to borrow."""
        return self.resolve(f"{self.usual}_user") if self.chosen == HORSESHOE else self.chosen

    @property
    def essential(self) -> list[str]:
        """What a verdict needs. The classical updates cost next to nothing."""
        needed = (self.chosen, self.borrowing, HORSESHOE)
        return [key for key, m in self.methods.items() if key in needed or not m.is_sampled]

    def resolve(self, key: str) -> str:
        return self.aliases.get(key, key)


def contenders(study: Study, prior: Prior) -> Contenders:
    """The presets and the horseshoe keep the user's c and d, so they differ in borrowing alone."""
    has_rows, has_intercept = bool(study.histories[0].rows), study.histories[0].has_intercept
    offered = [
        (has_intercept, PUBLISHED, "Old model, unchanged"),
        (True, NEW_INTERCEPT, "Old model, new intercept"),
        (True, RECALIBRATED, "Old model, recalibrated"),
        (bool(study.added), EXTENDED, "Old score + added predictors"),
        (has_rows, POOLED, "Horseshoe, pooled data"),
    ]
    methods = {key: Contender(key, label) for applies, key, label in offered if applies}
    methods[HORSESHOE] = Contender(
        HORSESHOE, "Horseshoe, current data", prior.for_method(HORSESHOE)
    )
    aliases = {}
    prior = prior_for(study, prior)
    for name in (name for name in usable_methods(study) if KINDS[name].borrows):
        own, own_key = prior.for_method(name), f"{name}_user"
        for preset, settings in PRESETS.items():
            key, label = f"{name}_{preset}", f"{own.kind.name}, {preset}"
            methods[key] = Contender(key, label, own.with_settings(**settings))
            if methods[key].prior == own:
                aliases[own_key] = key
        if own_key not in aliases:
            methods[own_key] = Contender(own_key, f"{own.kind.name}, your settings", own)
    chosen = f"{prior.method}_user" if prior.borrows else HORSESHOE
    old = PUBLISHED if has_intercept else NEW_INTERCEPT
    return Contenders(methods, aliases, aliases.get(chosen, chosen), old, default_method(study))
