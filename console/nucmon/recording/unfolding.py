"""The SQL that turns stored series back into the rows of a source's table."""

from itertools import accumulate

from nucmon.metrics.schema import Table
from nucmon.recording.schema import SERIES, TOTALS, quote_name, quote_text, view_columns
from nucmon.recording.series import ROW_COUNT, number_sql

_BLOCK = 10


def rows_between(table: Table, chunk_samples: int) -> str:
    """The body of a macro whose parameters are `first_sample`, `last_sample` and `only_columns`.

    It holds all the series that it reads in memory at once, because DuckDB cannot push a filter
    into it. If `only_columns` is a list of names, the other columns are not read, and are NULL.
    """
    stored = "totals" if table.name in TOTALS else "details"
    columns = ", ".join(SERIES)
    lists = "".join(
        f", {'texts' if column.unit == 'text' else 'numbers'}"
        f"[list_position(names, {quote_text(column.name)})] AS c{n}"
        for n, column in enumerate(table.columns)
    )
    values = "".join(f", c{n}[least(place.i, len(c{n}))]" for n in range(len(table.columns)))
    return f"""
        WITH series AS NOT MATERIALIZED (
            FROM (SELECT {columns} FROM recording.{stored} UNION ALL FROM _pending_{stored})
            WHERE table_name = {quote_text(table.name)}
            AND chunk BETWEEN first_sample::BIGINT // {chunk_samples}
                          AND last_sample::BIGINT // {chunk_samples}
        ), samples AS (
            SELECT sample, t, sample // {chunk_samples} AS chunk, sample % {chunk_samples} + 1 AS i
            FROM _samples WHERE sample BETWEEN first_sample AND last_sample
        ), chunks AS (
            SELECT chunk, list(struct_pack(sample, t, i, row_count) ORDER BY i) AS places
            FROM (
                SELECT *, {number_sql("s", "i")} AS row_count
                FROM samples JOIN series s USING (chunk) WHERE row_number = {ROW_COUNT}
            ) GROUP BY chunk
        ), cells AS (
            SELECT chunk, row_number, list(column_name) AS names,
                   list({_numbers_sql("s")}) AS numbers, list(texts) AS texts
            FROM series s WHERE row_number > {ROW_COUNT}
            AND (only_columns IS NULL OR list_contains(only_columns::VARCHAR[], column_name))
            GROUP BY chunk, row_number
        ), placed AS (
            SELECT * EXCLUDE (places), unnest(places) AS place
            FROM (SELECT row_number, places {lists} FROM cells JOIN chunks USING (chunk))
        )
        FROM (
            SELECT place.sample, place.t, row_number::BIGINT {values}
            FROM placed WHERE row_number <= place.row_count
        ) named({", ".join(map(quote_name, view_columns(table)))})
    """


def _numbers_sql(of: str) -> str:
    """SQL for the list of a series' numbers, which has just one if they are all the same.

    DuckDB has no running sum of a list, and `number_sql` adds up all the earlier steps for each
    number. Where no number is unknown, this does so only once for each block of numbers.
    """
    steps = f"{of}.steps"
    start = f"{of}.base + coalesce(list_sum(list_resize({steps}, done)), 0)"
    fields = ", ".join(f"s{n}: {steps}[done + {n}]" for n in range(1, _BLOCK + 1))
    blocks = f"[{{s0: ({start})::BIGINT, {fields}}} FOR done IN range(0, len({steps}), {_BLOCK})]"
    _, *sums = accumulate((f"block.s{n}" for n in range(_BLOCK + 1)), "{} + {}".format)
    return f"""
        CASE WHEN {steps} IS NULL THEN [{of}.base]
        WHEN list_count({steps}) = len({steps})
        THEN flatten([[{", ".join(sums)}] FOR block IN {blocks}])
        ELSE [{number_sql(of, "i")} FOR i IN range(1, len({steps}) + 1)] END
    """
