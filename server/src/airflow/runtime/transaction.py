"""A task that commits whole or not at all, by the same SQL as in a local run."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from .batches import Batch, regions
from .driver import CANCELLED, CONNECTION_LOST, SqlError
from .results import ResultSet

# Nested this deep, a COMMIT too many commits nothing, and a low count shows that the
# SQL has ended the transaction.
DEPTH = 100
NEST = f"WHILE @@TRANCOUNT < {DEPTH} BEGIN TRANSACTION;"
# What the SQL writes after a ROLLBACK of its own then opens another transaction, and is
# rolled back too.
BEGIN = f"{NEST} SET IMPLICIT_TRANSACTIONS ON;"
COMMIT = "WHILE @@TRANCOUNT > 0 COMMIT TRANSACTION;"
COUNT = "SELECT @@TRANCOUNT"
# It has an ELSE of its own, so an ELSE after the COMMIT still belongs to the SQL's IF.
UNLESS_OUTERMOST = "IF @@TRANCOUNT = 1 ROLLBACK ELSE "
IMPLICIT_OFF = r"(?i)\b(set\s+implicit_transactions\s+)off\b"
# Any write may have fired one. The hint keeps it from waiting for another task's DDL.
TRIGGERS = "SELECT COUNT(*) FROM sys.triggers WITH (NOLOCK)"
OWN_COMMIT = r"(?i)(?<![\w@#$])commit(?![\w@#$])"
# Babelfish gives a rethrown error the line of the THROW.
TELL_LINE = (
    "IF LEFT(@@VERSION, 9) = 'Babelfish' PRINT CONCAT('The error is in line ', "
    "ERROR_LINE(), ' of ', COALESCE(ERROR_PROCEDURE(), 'its batch'));"
)
CATCH = f"BEGIN CATCH {TELL_LINE} IF XACT_STATE() = -1 ROLLBACK; THROW; END CATCH"

# Any other first word is a procedure's name, which is a call only at a batch's start.
STARTS_WITH_STATEMENT = r"""(?ix) [\s;(]*
    (alter|begin|bulk|checkpoint|close|commit|create|dbcc|deallocate|declare|delete|deny
    |disable|drop|enable|exec|execute|fetch|goto|grant|if|insert|merge|open|print
    |raiserror|return|revert|revoke|rollback|save|select|set|throw|truncate|update|use
    |waitfor|while|with) (?![\w@\#$])"""
STANDS_ALONE = r"""(?ix) [\s;]*
    ( (create|alter) \s+ (or\s+alter\s+)?
        (proc|procedure|view|function|trigger|materialized)\b
    | create \s+ (schema|rule|default)\b
    | set \s+ showplan )"""
MAY_COMMIT = r"(?i)\b(exec|execute|sp_executesql|implicit_transactions|ansi_defaults)\b"

COMMITTED = "The transaction was committed."
ROLLED_BACK = "The transaction was rolled back, so nothing was committed."
ROLLED_BACK_UNLESS_ENDED = (
    "The transaction was rolled back, unless the SQL had ended it itself. In that "
    "case, whatever the SQL committed by itself stays."
)
IN_DOUBT = (
    "The server did not answer the COMMIT, so either all of the task's work was "
    "committed or none of it."
)
ENDED = (
    "The SQL ended the task's transaction itself, as any ROLLBACK does. To undo only a "
    "part, roll back to a savepoint."
)
LEFT_OPEN = "The SQL left a transaction of its own open. Is a COMMIT missing?"
SILENT = "The server would not say whether the transaction is still open."

Ask = Callable[[str], "ResultSet | None"]


def stopping_at_error(sql: str) -> str:
    """The batch in a TRY block, on its own lines, so that its first error ends it.

    XACT_ABORT would pass over RAISERROR, and doom the transaction at an error that the
    SQL handles. What can't stand in a block stays as it is.
    """
    code = without_comments(sql)
    if not re.match(STARTS_WITH_STATEMENT, code) or re.match(STANDS_ALONE, code):
        return sql
    return f"BEGIN TRY {sql}\nEND TRY {CATCH}"


def never_committing(sql: str) -> str:
    """A COMMIT that would commit, as after a ROLLBACK and a write, rolls back instead.

    Nor does such a write commit by itself. A definition stays as it is, since the
    server keeps its text.
    """
    is_concerned = re.search(r"(?i)commit|implicit_transactions", sql)
    if not is_concerned or re.match(STANDS_ALONE, without_comments(sql)):
        return sql

    def guarded(code: str) -> str:
        code = re.sub(IMPLICIT_OFF, r"\1ON ", code)
        return re.sub(OWN_COMMIT, rf"{UNLESS_OUTERMOST}\g<0>", code)

    parts, offset = [], 0
    for start, text, _ in regions(sql):
        parts += [guarded(sql[offset:start]), text]
        offset = start + len(text)
    return "".join(parts) + guarded(sql[offset:])


class Transaction:
    """`ask` sends SQL that is not the task's own, and gives its last result set."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        # What has become of the task's work, were the connection to close now.
        self.fate = ROLLED_BACK
        # None while the server doesn't say, as under SET NOEXEC ON.
        self._depth: int | None = DEPTH

    def begin(self) -> None:
        self._ask(BEGIN)

    def execute(self, batch: Batch, send: Callable[[Batch], object]) -> None:
        sql = never_committing(batch.text)
        stopping = stopping_at_error(sql)
        # What is sent bare is a call, or a definition, as of a trigger which commits.
        is_safe = stopping != sql or (
            re.match(STANDS_ALONE, without_comments(sql))
            and not re.search(OWN_COMMIT, sql)
        )
        if not is_safe or re.search(MAY_COMMIT, sql):
            self.fate = ROLLED_BACK_UNLESS_ENDED
        send(batch._replace(text=sql if self._depth is None else stopping))
        self._check(COUNT)

    def finish(self) -> None:
        """After the last batch: raises unless all is well for a commit."""
        if self._depth is None:
            self._check(f"SET NOEXEC OFF; {COUNT}")
        if self._depth != DEPTH:
            raise SqlError(SILENT if self._depth is None else LEFT_OPEN)

    def commit(self, to_its_end: Ask, is_cancelled: Callable[[], bool]) -> None:
        # In this order, a cancel either sees the doubt or is seen.
        self.fate = IN_DOUBT
        try:
            if is_cancelled():
                raise SqlError(CANCELLED)
            to_its_end(stopping_at_error(COMMIT))
        except SqlError as error:
            if str(error) != CONNECTION_LOST:
                self.fate = ROLLED_BACK
            raise
        self.fate = COMMITTED

    def roll_back(self) -> None:
        """Where the server can't be told, closing the connection rolls back."""
        if self.fate == IN_DOUBT:
            return
        with suppress(Exception):
            depth = count_in(self._ask(COUNT)) or 0
            if is_ours(depth):
                self.fate = ROLLED_BACK
            if depth:
                self._ask("IF @@TRANCOUNT > 0 ROLLBACK")
            is_doubtful = self.fate == ROLLED_BACK and not is_ours(depth)
            if is_doubtful and count_in(self._ask(TRIGGERS)):
                self.fate = ROLLED_BACK_UNLESS_ENDED

    def _check(self, query: str) -> None:
        self._depth = depth = count_in(self._ask(query))
        if depth is None or depth >= DEPTH:
            return
        if not is_ours(depth):
            raise SqlError(ENDED)
        self._depth = DEPTH
        self._ask(NEST)


def count_in(result: ResultSet | None) -> int | None:
    return int(result.rows[0][0] or 0) if result and result.rows else None


def is_ours(depth: int) -> bool:
    return depth > DEPTH / 2


def without_comments(sql: str) -> str:
    parts, offset = [], 0
    for start, text, is_comment in regions(sql):
        if is_comment:
            parts.append(sql[offset:start])
            offset = start + len(text)
    return " ".join([*parts, sql[offset:]])
