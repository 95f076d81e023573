"""Where the dashboard's files are: beside the package in a checkout, inside it in a wheel."""

from pathlib import Path

PACKAGE_FOLDER = Path(__file__).parent
APP_FOLDER = (
    PACKAGE_FOLDER / "dashboard"
    if (PACKAGE_FOLDER / "dashboard").is_dir()
    else PACKAGE_FOLDER.parent
)
STAN_FOLDER = APP_FOLDER / "stan"
