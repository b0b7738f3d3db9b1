#!/usr/bin/env bash
# Installs what the tests of pull requests need: Gitea, with micromamba, and GitHub's description of its API.
set -euo pipefail
tools="$(cd "$(dirname "$0")/.." && pwd)/.ci/tools"
[ -x "$tools/gitea/bin/gitea" ] || micromamba create -y -q -p "$tools/gitea" -c conda-forge 'gitea=1.25'
[ -d "$tools/github-api/node_modules/@octokit/openapi" ] ||
  npm install --prefix "$tools/github-api" --no-save --no-package-lock @octokit/openapi@24.0.0
