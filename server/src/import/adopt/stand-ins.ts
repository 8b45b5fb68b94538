// What stands in for a value that was left behind. Each fails where it is used, so that nothing runs with a guess.

export const UNSETTLED_SQL = "RAISERROR('The SQL of this task was left behind. See unsettled in sqldag.yml.', 16, 1);";
/** For a connection or a database. */
export const UNSETTLED_NAME = 'unsettled';
export const UNSETTLED_TEMPLATE = '{{ var.value.unsettled }}';
export const UNSETTLED_MODULE = 'your_module';
