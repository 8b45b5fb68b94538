// What else Airflow 3's objects have. These can't be previewed; any other name is undefined, as it is there.

const OF_PYDANTIC = `construct copy dict from_orm json model_computed_fields model_config model_construct model_copy
    model_dump model_dump_json model_extra model_fields model_fields_set model_json_schema
    model_parametrized_name model_post_init model_rebuild model_validate model_validate_json
    model_validate_strings parse_file parse_obj parse_raw schema schema_json update_forward_refs
    validate`;

export const OTHER_ATTRIBUTES = {
  dag: `access_control add_result add_task add_tasks allowed_run_types auto_register catchup check_cycle cli
    dag_display_name dagrun_timeout deadline default_args description disable_bundle_versioning
    doc_md edge_info end_date fail_fast fileloc folder get_edge_info get_serialized_fields get_task
    get_template_env has_on_failure_callback has_on_success_callback has_task has_task_group
    is_paused_upon_creation jinja_environment_kwargs last_loaded leaves max_active_runs
    max_active_tasks max_consecutive_failed_dag_runs on_failure_callback on_success_callback owner
    owner_links param params partial partial_subset relative_fileloc render_template_as_native_obj
    rerun_with_latest_version resolve_template_files roots schedule set_dependency set_edge_info
    sla_miss_callback start_date tags task task_dict task_group task_group_dict task_ids tasks
    tasks_upstream_of_teardowns teardowns template_searchpath template_undefined test timetable
    timetable_summary topological_sort user_defined_filters user_defined_macros validate
    validate_setup_teardown`,
  task: `HIDE_ATTRS_FROM_UI add_inlets add_outlets allow_nested_operators as_setup as_teardown branch check
    conn_id database transaction xcom dateformat default_args defer depends_on_past deserialization_allowed_class_fields
    do_xcom_push doc doc_json doc_md doc_rst doc_yaml downstream_list downstream_task_ids dry_run
    email email_on_failure email_on_retry end_date execute execution_timeout executor
    executor_config expand_start_trigger_args failure_threshold file get_closest_mapped_task_group
    get_dag get_direct_relative_ids get_direct_relatives get_flat_relative_ids get_flat_relatives
    get_needs_expansion get_parse_time_mapped_ti_count get_serialized_fields get_template_env
    get_upstreams_follow_setups get_upstreams_only_setups get_upstreams_only_setups_and_teardowns
    has_dag has_on_execute_callback has_on_failure_callback has_on_retry_callback
    has_on_skipped_callback has_on_success_callback has_retry_policy ignore_first_depends_on_past
    inherits_from_empty_operator inherits_from_skipmixin inlets is_async is_mapped is_setup
    is_teardown iter_mapped_dependants iter_mapped_task_groups label leaves log logger_name
    map_index_template max_active_tis_per_dag max_active_tis_per_dagrun max_retry_delay
    multiple_outputs node_id on_execute_callback on_failure_callback on_failure_fail_dagrun on_kill
    on_retry_callback on_skipped_callback on_success_callback operator_class operator_extra_links
    operator_name outlets output overwrite_rtif_after_execution params partial pool pool_slots
    post_execute pre_execute prepare_for_execution prepare_template priority_weight queue
    render_template render_template_as_native_obj render_template_fields resolve_template_files
    resources resume_execution retries retry_delay retry_exponential_backoff retry_policy
    returns_dag_result roots run_as_user serialize_for_task_group set_downstream set_upstream
    shallow_copy_attrs sql start_date start_from_trigger start_trigger_args task_concurrency
    task_display_name task_group task_type template_ext template_fields template_fields_renderers
    trigger_rule ui_color ui_fgcolor unmap update_relative upstream_list upstream_task_ids
    wait_for_downstream wait_for_past_depends_before_skipping weight_rule whole_xcom`,
  dag_run: `${OF_PYDANTIC} clear_number consumed_asset_events note partition_date partition_key team_name
    triggering_user_name`,
  ti: `${OF_PYDANTIC} axcom_pull axcom_push bundle_instance context_carrier dag_version_id end_date get_dag
    get_dagrun_state get_dr_count get_first_reschedule_date get_previous_dagrun get_previous_ti
    get_relevant_upstream_map_indexes get_task_breadcrumbs get_task_states get_template_context
    get_ti_count hostname id is_mapped log_url mark_success_url max_tries queue render_templates
    rendered_map_index sentry_integration start_date state stats_tags xcom_push`,
};
