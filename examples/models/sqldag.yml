dag_id: shop_models
description: Builds a small mart from SELECT files
max_active_runs: 1
tags: [models, example]

params:
  big_spender:
    type: integer
    default: 200
    minimum: 1
    description: A customer who has spent this much is a big spender

defaults:
  conn_id: warehouse

# Nothing here gives an order: it comes from {{ other_task }} and from the tables that the SQL uses.
folders:
  staging: { materialize: view, schema: staging }
  marts: { materialize: table, schema: mart }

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
