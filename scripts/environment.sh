# Sourced by the other scripts. Makes .venv with the package and its tools, fetches whatever part of the
# toolchain is missing, and moves to the project's root. After the first time it takes a moment.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if ! cmp -s pyproject.toml .venv/installed-pyproject.toml; then
  echo "Installing the package into .venv" >&2
  "${PYTHON:-python3}" -m venv .venv
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[test,lint,benchmark]'
  cp pyproject.toml .venv/installed-pyproject.toml
fi
export PATH="$PWD/.venv/bin:$PATH"
unset PYTHONDONTWRITEBYTECODE # or each command would compile the package anew

if [[ -z ${without_toolchain:-} ]]; then
  if ! found=$(esimd-lower --show-toolchain 2>&1) || [[ $found == *missing:* ]]; then
    esimd-lower --install-toolchain
  fi
fi
