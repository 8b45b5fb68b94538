from airflow.plugins_manager import AirflowPlugin


def quarter(day):
    return (int(day[5:7]) + 2) // 3


class CalendarPlugin(AirflowPlugin):
    name = "calendar"
    macros = [quarter]
