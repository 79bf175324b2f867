# Sample rules for Prometheus. They expect the scrape job to be named cqsql.
# Every node reports the continuous queries of its whole cluster, so those rules take the maximum.
groups:
  - name: cqsql
    rules:
      - alert: CqsqlDown
        expr: up{job="cqsql"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: CqsqlStoreUnreachable
        expr: cqsql_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot read its store."}
      - alert: CqsqlCommitsFail
        expr: increase(cqsql_store_commit_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: "The store refuses commits of {{ $labels.instance }}. See the log."}
      - alert: CqsqlDiskFilling
        expr: cqsql_store_disk_free_bytes < 2^30 or predict_linear(cqsql_store_disk_free_bytes[6h], 86400) < 2^28
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is short of disk. Writes stop at 256 MiB free."}
      - alert: CqsqlNodeDead
        expr: max by (job) (cqsql_nodes{state="dead"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A node has lost its lease. See sys.NODES, and DROP NODE if it is gone for good."}
      - alert: CqsqlWatermarkStuck
        expr: cqsql_watermark_lag_seconds > 60
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "A commit has not settled, which holds up continuous queries and incremental reads."}
      - alert: CqsqlContinuousQueryFailing
        expr: max by (job) (cqsql_cqs{state="failing"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A continuous query keeps failing. See LAST_ERROR in sys.CONTINUOUS_QUERIES."}
      - alert: CqsqlContinuousQueryBehind
        expr: max by (job) (cqsql_cq_max_lag_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A continuous query is {{ $value | humanizeDuration }} behind."}
      - alert: CqsqlLockWaitsTimeOut
        expr: increase(cqsql_lock_wait_duration_seconds_count{outcome="timeout"}[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: "Statements give up waiting for locks. The console shows who blocks whom."}
      - alert: CqsqlOldTransaction
        expr: cqsql_oldest_transaction_age_seconds > 3600
        labels: {severity: warning}
        annotations: {summary: "A transaction on {{ $labels.instance }} is over an hour old, and keeps disk from being freed."}
      - alert: CqsqlNearConnectionLimit
        expr: cqsql_connections / cqsql_connections_limit > 0.9
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is near max_connections."}
