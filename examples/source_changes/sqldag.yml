dag_id: source_changes
description: Changes the source tables of the sales warehouse, to give its next run something to do
max_active_runs: 1
tags: [warehouse, example]

params:
  change:
    type: string
    enum: [new_orders, bad_order, mend_order]
    default: new_orders
    description: What happens to the source

defaults:
  conn_id: warehouse
  owner: data
  execution_timeout: 5m

tasks:
  count_before: { file: count_source.sql }
  choose:
    depends_on: count_before
    branch:
      param: change
      cases:
        new_orders: [add_orders]
        bad_order: [add_bad_order]
        mend_order: [mend_bad_order]
  count_after:
    file: count_source.sql
    depends_on: [add_orders, add_bad_order, mend_bad_order]
    trigger_rule: none_failed_min_one_success # two of the three are always skipped

environments:
  dev:
    connections:
      warehouse:
        host: localhost
        port: 1433
        database: DW
        user: sa
        password: "${DW_PASSWORD}"
        trustServerCertificate: true # the server of ../warehouse/compose.yaml signs its own certificate
