dag_id: sales_dw
description: Loads orders and customers into a small star schema
max_active_runs: 1 # runs share the staging tables
tags: [warehouse, example]

params:
  full_reload:
    type: boolean
    default: false
    description: Ignore the watermarks and rebuild the sales fact from every source row
  max_order_amount:
    type: integer
    default: 10000
    minimum: 1
    description: The quality gate fails on any order above this amount
  note:
    type: string
    default: Routine load
    maxLength: 200
    description: Why this run was started; kept with its audit batch

defaults:
  conn_id: warehouse
  owner: data
  execution_timeout: 15m

# Numbered folders run in order. `flow` adds the edges that numbers can't give.
folders:
  00_control: { group: false, ordered: false }
  03_stage_checks: { group: false }
  06_post_load: { transaction: true } # a failure leaves the old totals
  07_quality: { group: false }

flow:
  - deploy >> start_run >> extract
  - publish >> [end_run, fail_run]

environments:
  dev:
    connections:
      warehouse:
        host: localhost
        port: 1433
        database: DW
        user: sa
        password: "${DW_PASSWORD}"
        trustServerCertificate: true # the server of compose.yaml signs its own certificate
