# Copy this to .github/workflows/nightly.yml. It gives each line of tasks.txt to an agent, and pushes the work that
# passes your tests to a new branch. All of the work, landed or not, is also kept as the run's artifact. Your project
# needs broodkit and opencode-ai among its devDependencies.
name: Nightly tasks

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write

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
          git branch "$BRANCH"
          timeout --kill-after=5m 150m brood map tasks.txt --prompt '{}' --agent opencode --job nightly --no-daemon \
            --approve-all --timeout 30m --max-cost 20 \
            --merge --merge-check 'npm ci && npm test' --into "$BRANCH"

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

      - name: Push what landed, even if some tasks failed or time ran out
        if: ${{ always() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          push() { git -c credential.helper='!gh auth git-credential' push --no-verify origin "$1:refs/heads/$BRANCH"; }
          if [ -n "$(git rev-list "HEAD..$BRANCH")" ] && ! push "$BRANCH"; then
            # GitHub refuses this token any commit that changes a workflow, so the rest is pushed as one commit.
            export GIT_INDEX_FILE="$PWD/.git/rest"
            git read-tree "$BRANCH"
            git reset --quiet HEAD -- .github/workflows
            push "$(git log --reverse --format=%B "HEAD..$BRANCH" | git commit-tree -p HEAD "$(git write-tree)")"
            echo "::error::The branch lacks the changes to .github/workflows. They are in this run's artifact."
            exit 1
          fi
