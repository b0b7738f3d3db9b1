# Copy this to .github/workflows/nightly.yml. It gives each line of tasks.txt to an agent, and pushes the work that
# passes your tests to a new branch. Your project needs broodkit and opencode-ai among its devDependencies.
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
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          git config user.name "Nightly tasks"
          git config user.email "nightly@localhost"
          git branch "$BRANCH"
          brood map tasks.txt --prompt '{}' --agent opencode --job nightly --no-daemon \
            --approve-all --timeout 30m --max-cost 20 \
            --merge --merge-check 'npm ci && npm test' --into "$BRANCH"

      - name: Push what landed, even if some tasks failed
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ -n "$(git rev-list "HEAD..$BRANCH")" ]; then
            git -c credential.helper='!gh auth git-credential' push --no-verify origin "$BRANCH"
          fi
