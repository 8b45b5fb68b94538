"""What happens when a task fails."""

import logging


def page_on_call(context):
    logging.getLogger(__name__).error("%s has failed.", context["ti"].task_id)
