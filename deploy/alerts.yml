# Prometheus alerts on the service itself. A night that fails is no alert: the morning report says that.

groups:
  - name: meshci
    rules:
      - alert: MeshciDown
        expr: up{job="meshci"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: meshci does not answer, or refuses the token. See `journalctl -u meshci`.

      - alert: MeshciStuck
        expr: time() - meshci_loop_timestamp_seconds > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No job is being followed. Look for driver_failed in the log, and for a work_dir that hangs.

      - alert: MeshciDiskFull
        expr: meshci_disk_full == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: New work is refused. Make room under the state directory, or shorten `retention`.

      - alert: MeshciDiskFilling
        expr: predict_linear(meshci_disk_free_bytes[1d], 3 * 86400) < 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: At the last day's rate, the state directory's disk is full within three days.

      - alert: MeshciOutboxWaits
        expr: meshci_outbox_tasks > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Notices, statuses or schedules are not getting through. GET /api/v1/outbox says why.

      - alert: MeshciTaskGivenUp
        expr: time() - meshci_task_given_up_timestamp_seconds < 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: An event, status or notice was given up in the last day. GET /api/v1/outbox says which, and why.

      - alert: MeshciQueuePaused
        expr: meshci_queue_paused == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: No job starts until someone runs `meshci queue resume`.

      # For a scope that runs every night. A night that `skip_unchanged` skips counts as missed.
      - alert: MeshciNightMissed
        expr: time() - meshci_night_ended_timestamp_seconds{scope="nightly"} > 36 * 3600
        labels: {severity: warning}
        annotations:
          summary: "No night of {{ $labels.project }} has ended for 36 hours."
