# For `promtool test rules`. Each alert stays quiet on a healthy service, and fires on its own fault.
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 5m

tests:
  - name: a healthy day, with a short outage and a burst of notices
    interval: 5m
    input_series:
      - {series: 'up{job="meshci"}', values: 1x10 0 1x300}
      - {series: meshci_loop_timestamp_seconds, values: 0+300x312}
      - {series: meshci_disk_full, values: 0x312}
      - {series: meshci_disk_free_bytes, values: 1e12-1e6x312}
      - {series: meshci_outbox_tasks, values: 0x10 9x3 0x300}
      - {series: meshci_task_given_up_timestamp_seconds, values: -90000x312}
      - {series: meshci_queue_paused, values: 1x20 0x300}
      - {series: 'meshci_night_ended_timestamp_seconds{scope="nightly"}', values: 0x312}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2d])', eval_time: 25h, exp_samples: []}

  - name: every fault
    interval: 5m
    input_series:
      - {series: 'up{job="meshci"}', values: 0x450}
      - {series: meshci_loop_timestamp_seconds, values: 0x450}
      - {series: meshci_disk_full, values: 1x450}
      - {series: meshci_disk_free_bytes, values: 1e12-1e9x450}
      - {series: meshci_outbox_tasks, values: 1x450}
      - {series: meshci_task_given_up_timestamp_seconds, values: 90000x450}
      - {series: meshci_queue_paused, values: 1x450}
      - {series: 'meshci_night_ended_timestamp_seconds{scope="nightly"}', values: 0x450}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 37h
        exp_samples:
          - {labels: '{alertname="MeshciDown"}', value: 1}
          - {labels: '{alertname="MeshciStuck"}', value: 1}
          - {labels: '{alertname="MeshciDiskFull"}', value: 1}
          - {labels: '{alertname="MeshciDiskFilling"}', value: 1}
          - {labels: '{alertname="MeshciOutboxWaits"}', value: 1}
          - {labels: '{alertname="MeshciTaskGivenUp"}', value: 1}
          - {labels: '{alertname="MeshciQueuePaused"}', value: 1}
          - {labels: '{alertname="MeshciNightMissed"}', value: 1}
