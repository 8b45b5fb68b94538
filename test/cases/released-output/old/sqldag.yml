dag_id: old
params: { days: 90 }
