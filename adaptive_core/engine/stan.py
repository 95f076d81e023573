"""Run chains of a Stan program through cmdstanpy, with progress, cancel and no files left."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np
import psutil

from adaptive_core import progress
from adaptive_core.engine.cores import POLL_SECONDS, core, parallel_map
from adaptive_core.engine.programs import executable
from adaptive_core.engine.scratch import scratch_folder
from adaptive_core.errors import SamplingError
from adaptive_core.numerics.types import Array

# Diagnostics are reported with the fit; cmdstanpy's own log would repeat them for each chain.
cmdstanpy.utils.get_logger().setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class SamplerSettings:
    """`windows` are the lengths of warm-up's first, metric and last phases (Stan's by default).

    `draws` are those kept, one in every `thin`.
    """

    chains: int = 4
    warmup: int = 500
    draws: int = 1000
    adapt_delta: float = 0.9
    max_depth: int = 10
    windows: tuple[int, int, int] = (75, 25, 50)
    step_size: float = 1.0
    thin: int = 1

    def changed(self, **changes: Any) -> "SamplerSettings":
        return replace(self, **changes)


@dataclass(frozen=True)
class StanDraws:
    """`values` maps each variable to an array (chains, draws, ...)."""

    values: dict[str, Array]
    divergences: int

    @staticmethod
    def join(parts: Sequence["StanDraws"]) -> "StanDraws":
        return StanDraws(
            {name: np.concatenate([p.values[name] for p in parts]) for name in parts[0].values},
            sum(part.divergences for part in parts),
        )


class _Model(cmdstanpy.CmdStanModel):
    """Asks the binary about itself once, where cmdstanpy starts a process for every chain."""

    _info: dict[str, str] | None = None

    def exe_info(self) -> dict[str, str]:
        self._info = self._info or super().exe_info()
        return self._info


@lru_cache(maxsize=16)
def _model(binary: Path) -> _Model:
    return _Model(exe_file=binary)


def sample(
    program: str | Path,
    data: Mapping[str, Any],
    *,
    variables: Sequence[str],
    seed: int,
    inits: Sequence[Mapping[str, Any]] | Mapping[str, Any] | float | None = None,
    inverse_metric: Array | None = None,
    settings: SamplerSettings = SamplerSettings(),
) -> StanDraws:
    """Draw `variables` with NUTS. `inits` is one for all chains, or a list with one for each."""
    model = _model(executable(program))

    def written(name: str, values: Mapping[str, Any]) -> str:
        """cmdstanpy would use a folder of its own, which a cleaner of old files may have taken."""
        cmdstanpy.write_stan_json(path := str(folder / f"{name}.json"), values)
        return path

    def run_chain(chain: int) -> StanDraws:
        output = folder / f"chain-{chain}"
        start = inits[chain] if isinstance(inits, Sequence) else inits
        options = {
            "data": data_file,
            "chains": 1,
            "chain_ids": [chain + 1],
            "seed": seed % 2**32,
            "inits": written(f"start-{chain}", start) if isinstance(start, Mapping) else start,
            "iter_warmup": settings.warmup,
            "iter_sampling": settings.draws * settings.thin,
            "thin": settings.thin,
            "adapt_delta": settings.adapt_delta,
            "max_treedepth": settings.max_depth,
            "adapt_init_phase": settings.windows[0],
            "adapt_metric_window": settings.windows[1],
            "adapt_step_size": settings.windows[2],
            "inv_metric": metric_file,
            "step_size": settings.step_size,
            "sig_figs": 6,
            "output_dir": output,
            "show_progress": False,
        }
        with core():
            run = _watch(model, options, output, settings.draws)
        steps = run.method_variables()
        return StanDraws(
            {name: run.stan_variable(name)[None] for name in variables},
            int(steps["divergent__"].sum()),
        )

    try:
        with scratch_folder() as folder:
            data_file, metric_file = written("data", data), None
            if inverse_metric is not None:
                metric_file = written("metric", {"inv_metric": inverse_metric})
            return StanDraws.join(parallel_map(run_chain, range(settings.chains)))
    except OSError as error:
        raise SamplingError(f"The sampler could not write its temporary files: {error}") from error


def _watch(
    model: _Model, options: dict[str, Any], output: Path, draws: int
) -> cmdstanpy.CmdStanMCMC:
    """Run one chain. cmdstanpy has no callbacks, so follow its files and its process instead."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(model.sample, **options)
        lines = offset = 0
        try:
            while not wait([running], timeout=2 * POLL_SECONDS).done:
                for table in output.glob("*.csv"):
                    with table.open("rb") as stream:
                        stream.seek(offset)
                        lines += sum(not line.startswith(b"#") for line in stream)
                        offset = stream.tell()
                progress.report(min(lines / draws, 1.0))
        except BaseException:
            while not running.done():
                _kill_writers(output)
                wait([running], timeout=POLL_SECONDS)
            raise
    try:
        return running.result()
    except (RuntimeError, ValueError) as error:
        raise SamplingError(
            "The sampler stopped before it had finished. It may have been killed, or have run out "
            "of memory or disk space. Try again."
        ) from error


def _kill_writers(output: Path) -> None:
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if any(str(output / "x")[:-1] in argument for argument in child.cmdline()):
                child.kill()
