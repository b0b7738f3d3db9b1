/** Where credentials are kept, in the user's folder. */
export const SECRETS = `.ssh .gnupg .aws .azure .kube .oci .docker .netrc .git-credentials .pgpass .pypirc .vault-token
  .password-store .terraform.d/credentials.tfrc.json .cargo/credentials.toml .config/gcloud .config/gh .config/glab-cli
  .config/git/credentials .config/doctl .config/op .local/share/keyrings`.split(/\s+/);

/** The agents' own sign-ins, which a sandbox cannot hide from them. No agent needs to show one to its model. */
export const SIGN_INS = `.claude/.credentials.json .claude.json .codex/auth.json .gemini/oauth_creds.json
  .qwen/oauth_creds.json .copilot/config.json .local/share/opencode/auth.json .npmrc`.split(/\s+/);
