"""The models that a comparison sets side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from adaptive_core.borrowing.priors.choice import default_method, prior_for, usable_methods
from adaptive_core.borrowing.priors.kinds import KINDS
from adaptive_core.borrowing.priors.prior import NO_BORROWING, PRESETS, Prior
from adaptive_core.evaluation import comparators
from adaptive_core.files.names import require
from adaptive_core.study.study import Study

HORSESHOE, POOLED = NO_BORROWING.method, "pooled"
EVERY_MODEL = "all"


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

    `chosen` is the user's model, and `old` the one that it would replace. `borrowing` shows
    whether borrowing helps, even if the user chose not to borrow; it is None with no history.
    A verdict needs the `essential` models. The `shortlist` adds the priors most likely to do
    better than the chosen one.
    """

    methods: dict[str, Contender]
    aliases: dict[str, str]
    chosen: str
    old: str
    borrowing: str | None
    essential: list[str]
    shortlist: list[str]

    def resolve(self, key: str) -> str:
        return self.aliases.get(key, key)

    def asked_for(self, compare: Sequence[str] | None) -> list[str]:
        """The shortlist and these; for None, all but the priors that are shown on request."""
        if compare is None:
            compare = [
                key
                for key, m in self.methods.items()
                if not m.prior or m.prior.kind.is_always_shown
            ]
        names = [compare] if isinstance(compare, str) else compare
        # A prior's own name stands for that prior with the user's settings.
        own = {name: f"{name}_user" for name in KINDS if f"{name}_agnostic" in self.methods}
        keys, known = (self.resolve(own.get(n, n)) for n in names), [*self.methods, EVERY_MODEL]
        wanted = {*self.shortlist, *(require(key, known, "This study", "model") for key in keys)}
        return [key for key in self.methods if key in wanted or EVERY_MODEL in wanted]


def contenders(study: Study, prior: Prior) -> Contenders:
    """The presets and the horseshoe keep the user's c and d, so they differ in borrowing alone."""
    prior = prior_for(study, prior)
    methods = {key: Contender(key, way.label) for key, way in comparators.recipes(study).items()}
    if study.histories and study.histories[0].rows:
        methods[POOLED] = Contender(POOLED, "Horseshoe, pooled data")
    methods[HORSESHOE] = Contender(
        HORSESHOE, "Horseshoe, current data", prior.for_method(HORSESHOE)
    )
    aliases, likely = {}, []
    for name in (name for name in usable_methods(study) if KINDS[name].borrows):
        own, own_key = prior.for_method(name), f"{name}_user"
        for preset, settings in PRESETS.items():
            key, label = f"{name}_{preset}", f"{own.kind.name}, {preset}"
            methods[key] = Contender(key, label, own.with_settings(**settings))
            if methods[key].prior == own:
                aliases[own_key] = key
        if own_key not in aliases:
            methods[own_key] = Contender(own_key, f"{own.kind.name}, your settings", own)
        if own.kind.is_always_shown and own.kind.projects:
            likely.append(f"{name}_agnostic")
    borrower = f"{prior.method if prior.borrows else default_method(study)}_user"
    borrowing = aliases.get(borrower, borrower) if study.histories else None
    chosen = borrowing if borrowing and prior.borrows else HORSESHOE
    needed = {*comparators.main_rivals(study), HORSESHOE, borrowing}
    essential = [key for key in methods if key in needed]
    shortlist = [key for key in methods if key in needed or key in likely]
    return Contenders(methods, aliases, chosen, essential[0], borrowing, essential, shortlist)
