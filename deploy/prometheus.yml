# What Prometheus needs for meshci. Merge it into your own prometheus.yml.

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: meshci
    scheme: https
    authorization:
      credentials_file: meshci-token  # From: meshci token create --role viewer --name prometheus --days 0
    static_configs:
      - targets: [ci.example.com]
  # If the nodes run `ci-agent daemon`. Put in your project's name.
  # - job_name: meshci-nodes
  #   scheme: https
  #   metrics_path: /api/v1/projects/PROJECT/nodes/metrics
  #   authorization:
  #     credentials_file: meshci-token
  #   static_configs:
  #     - targets: [ci.example.com]
