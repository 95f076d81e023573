"""`adaptive-bayes setup`"""

from adaptive_core.cli.output import Format, FormatOption, SeedOption, emit, reporting


def command(seed: SeedOption = 1, output_format: FormatOption = Format.table) -> None:
    """Install CmdStan if need be, and compile the main model. Other commands do so on first use."""
    with reporting():
        from adaptive_core.borrowing.sampler.tuning import PROGRAM
        from adaptive_core.engine.programs import executable
        from adaptive_core.engine.toolchain import find_toolchain

        binary, cmdstan = executable(PROGRAM), find_toolchain().cmdstan
    paths = {"cmdstan": str(cmdstan), "model": str(binary)}
    emit(output_format, paths, {"Ready.": f"CmdStan: {cmdstan}\nModel: {binary}"})
