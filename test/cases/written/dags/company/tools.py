import enum

from .airflow_names import SQLExecuteQueryOperator


class Level(enum.Enum):
    HIGH = 2


class Notifier:
    def __init__(self, channel, loud=False):
        self.channel = channel

    def __call__(self, context):
        pass


class Procedure(SQLExecuteQueryOperator):
    def __init__(self, procedure, **kwargs):
        super().__init__(sql=f"EXEC {procedure}", conn_id="reports", **kwargs)


class Audited(SQLExecuteQueryOperator):
    def execute(self, context):
        return super().execute(context)


def notify(*args, **kwargs):
    pass


def fiscal_year(day):
    return int(day[:4])
