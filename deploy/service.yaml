# An operator's configuration, for /etc/meshci/service.yaml. docs/service.md has every key.
# Paths are relative to this file. Secrets are files that only the service's account can read.
# After a change:  meshci serve --config /etc/meshci/service.yaml --check && systemctl reload meshci

# Plain HTTP, so keep it on loopback, behind nginx.conf.
listen: 127.0.0.1:8080
# How users reach it. Links in notices and comments start with this.
url: https://ci.example.com

# With less room than this under the state directory, no new work starts. Leave enough for the logs of running jobs.
min_free_gib: 10
# Checkouts and outputs go first, and logs later. Results, curves and diagnoses stay.
retention: {files_days: 14, logs_days: 180}

# Needed only for `email` receivers.
smtp: {url: "smtp://mail.example.com:587", from: meshci@example.com, user: meshci, password_file: secrets/smtp-password}

projects:
  automodel:
    # It is mirrored in the state directory, with the token below or else the account's own git credentials.
    git: https://github.com/example/automodel.git
    # Clusters and budgets come from this file of yours, and never from the commit under test.
    config: automodel.yaml

    schedules:
      - {scope: nightly, cron: "0 1 * * *", timezone: America/Los_Angeles}
      - {scope: release, branch: r1.0, cron: "0 12 * * sat", skip_unchanged: true}

    # Pull requests. Point the repository's webhook at https://ci.example.com/hooks/automodel.
    github:
      repository: example/automodel
      # Or an App, for check runs: `app: {id: 123456, key_file: secrets/github-app.pem}`. docs/access.md has the permissions.
      token_file: secrets/github-token
      webhook_secret_file: secrets/github-webhook
      # Whose word starts one. `trusted: [ana, bo]` is narrower.
      trust_writers: true
    # What their code can reach. docs/security.md has every key.
    pull_requests:
      # The nodes need bubblewrap. Leave this out if the cluster has a `container`.
      isolation: sandbox
      # Read-only. Their jobs see little else, so name the Python environment too.
      mounts: [/shared/models, /shared/venv]
      gpu_hours: 200

    # One issue for each incident, closed when it is fixed. It quotes the job's log. docs/issues.md has every key.
    # issues: {labels: [nightly]}

    # Variables for jobs, masked in their logs. A pull request gets one only with `pull_requests: true`.
    secrets:
      HF_TOKEN: {file: secrets/hf-token, scopes: [nightly, release]}

    notify:
      # The morning report, after each scheduled pipeline.
      team: [{slack: "https://hooks.example.com/services/team"}]
      # By a recipe's `recipe_owner`: when something of theirs breaks, when its culprit is found, and when it is fixed.
      owners:
        moe-team: [{email: moe@example.com}]
