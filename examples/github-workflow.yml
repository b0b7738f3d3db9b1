# Copy this to .github/workflows/nightly.yml. It does the open tasks of plan.md, and opens a pull request with those
# that pass your tests. All of the work, landed or not, is also kept as the run's artifact.
#
# Your project needs broodkit and opencode-ai among its devDependencies, and the .brood/config.json that `brood init`
# writes. Add "guard": { "protect": [".github/workflows/**"] } to that file, since GitHub refuses this token any push
# that changes a workflow. In the repository's settings, allow Actions to create pull requests.
name: Nightly tasks

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

jobs:
  tasks:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    env:
      BRANCH: brood-nightly-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
        with:
          # Otherwise the agents find a token that can push in the checkout.
          persist-credentials: false

      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install
        run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"

      - name: Do the tasks
        # The tasks are stopped well before the job is, so that there is time to save their work.
        timeout-minutes: 160
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          git config user.name "Nightly tasks"
          git config user.email "nightly@localhost"
          brood trust
          timeout --kill-after=5m 150m brood work plan.md --agent opencode --into "$BRANCH" \
            --no-daemon --no-sandbox --timeout 30m --max-cost 20

      - name: Bundle all of the work
        if: ${{ always() }}
        run: |
          git worktree list --porcelain | sed -n '2,$s/^worktree //p' | while read -r folder; do
            git -C "$folder" add --all && git -C "$folder" commit --quiet --no-verify -m "Unfinished work" || true
          done
          if [ -n "$(git rev-list --branches --not HEAD)" ]; then
            git bundle create work.bundle --branches --not HEAD
          fi

      # To get it back, download it and run: git fetch work.bundle 'refs/heads/*:refs/heads/*'
      - uses: actions/upload-artifact@v4
        if: ${{ always() }}
        with:
          name: work-${{ github.run_attempt }}
          path: work.bundle
          if-no-files-found: ignore

      - name: Open a pull request with what landed, even if some tasks failed or time ran out
        if: ${{ always() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ -n "$(git branch --list "$BRANCH" --no-merged)" ]; then
            git config credential.helper '!gh auth git-credential'
            brood pr --no-daemon
          fi
