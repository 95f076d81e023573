"""Start the dashboard's server."""

from pathlib import Path

from streamlit.web.cli import main as streamlit


def serve(app_file: Path, port: int | None) -> None:
    """Streamlit reads the `.streamlit` folder beside `app_file`, whatever the working directory."""
    streamlit(["run", str(app_file), *([] if port is None else ["--server.port", str(port)])])
