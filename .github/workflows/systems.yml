# NOT YET RUN. Windows and macOS have been tested only with stand-ins, on Linux.
name: Three systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  install:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      CI: "true"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install the package and a browser
        run: |
          python -m pip install -e ".[dev]"
          python -m playwright install --with-deps chromium
      - name: Name the browser, and a cache with a space and an accent as in many users' names
        shell: python
        run: |
          import os
          from pathlib import Path
          from playwright.sync_api import sync_playwright

          cache = Path(os.environ["RUNNER_TEMP"] if os.name != "nt" else Path.home(), "Zoë Lee")
          with sync_playwright() as playwright, open(os.environ["GITHUB_ENV"], "a", encoding="utf-8") as env:
              print(f"CHROMIUM={playwright.chromium.executable_path}", file=env)
              print(f"ADAPTIVE_BAYES_CACHE={cache}", file=env)
      - name: Install CmdStan and compile the model
        run: adaptive-bayes setup
      - name: Upload, fit, save and report by each route
        run: python -m pytest tests/app/test_install_routes.py -k "${{ runner.os == 'Windows' && 'not make' || '' }}"
      - name: Save and open files
        run: python -m pytest tests/data/test_saved_files.py tests/data/test_released_files.py
