import { ALL_CONTEXT_NAMES, FILTERS } from '../../../server/src/jinja';
import type { Rules } from './generate';

export const CONTEXT_RULES: Rules = {
  contextUse: {
    leaves: `$contextValue ¦ $contextValue ¦ $contextValue ¦ $contextValue or 'no' ¦ $contextValue is $test ¦ $contextValue | default('d')
      $contextValue | $textFilter ¦ $contextValue | $anyFilter ¦ $previous | $anyFilter ¦ 'x' ~ $contextValue ¦ $contextValue == $contextValue ¦ $contextValue | sql ¦ [$contextValue]
      $previous | $dateFilter ¦ $previous.$pendulumRead ¦ $previous - $delta ¦ logical_date - $previous ¦ $previous $order logical_date
      dag_run.run_type in ('manual', 'backfill') ¦ dag_run.run_type.$textMethod ¦ dag_run.run_type | $textFilter
      $contextValue | tojson ¦ '%s' % $contextValue ¦ macros.json.loads(var.value.$variable)`,
  },
  contextValue: {
    leaves: `$contextName ¦ $contextName ¦ $contextName ¦ $previous ¦ dag.$dagAttribute ¦ task.$taskAttribute ¦ ti.$tryAttribute
      dag_run.$runAttribute ¦ dag_run.$runAttribute ¦ dag_run['$runAttribute'] ¦ var.value.$variable ¦ var.json.$variable
      var.value['$variable'] ¦ var.value.get('$variable') ¦ var.value.get('$variable', $any) ¦ var.json.get('$variable', default=none)
      ti.xcom_pull($pull) ¦ task_instance.xcom_pull($pull) ¦ ti.xcom_pull($pull) ¦ macros.nope`,
  },
  anyFilter: { leaves: FILTERS.map(({ name }) => name).join(' ¦ ') },
  contextName: { leaves: ALL_CONTEXT_NAMES.join(' ¦ ') },
  previous: { leaves: 'prev_data_interval_start_success ¦ prev_data_interval_end_success ¦ prev_start_date_success' },
  dagAttribute: { leaves: 'dag_id ¦ dag_id ¦ timezone ¦ timezone.name ¦ schedule_interval ¦ tags' },
  taskAttribute: { leaves: 'task_id ¦ owner ¦ dag_id ¦ dag.dag_id ¦ retries ¦ nope' },
  tryAttribute: {
    leaves: 'task_id ¦ dag_id ¦ run_id ¦ try_number ¦ map_index ¦ task.owner ¦ execution_date ¦ dag_run.run_id',
  },
  runAttribute: {
    leaves: `conf ¦ dag_id ¦ run_id ¦ run_type ¦ run_type ¦ state ¦ logical_date ¦ execution_date ¦ run_after ¦ start_date ¦ end_date
      data_interval_start ¦ data_interval_end ¦ external_trigger ¦ is_backfill`,
  },
  variable: { leaves: 'dw_db ¦ retention_days ¦ use_cdc ¦ etl ¦ etl ¦ nope' },
  pull: {
    leaves: `'watermark' ¦ task_ids='stats' ¦ task_ids='count_rows', key='rejected' ¦ task_ids='nope' ¦ 'stats', key='nope', default=5
      task_ids=['pick_ids', 'nope', 'stats'] ¦ task_ids=('watermark',) ¦ task_ids=[] ¦ 'pick_ids', dag_id='sales_daily' ¦ key='rejected'`,
  },
};
