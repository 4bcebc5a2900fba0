"""A document's answer on the terminal."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as Grid
from rich.text import Text

from iolopt.report.document import Block, Paragraph, Table, printable

MOST_ROWS = 60
# A log or a mail has no width, and a wrapped line there is harder to read and to search.
UNLIMITED_WIDTH = 1000


def print_blocks(blocks: Iterable[Block]) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = UNLIMITED_WIDTH
    after_table, first = False, True
    for block in blocks:
        if isinstance(block, Table) and not len(block):
            continue
        if not first and (after_table or isinstance(block, Table)):
            console.print()
        if isinstance(block, Paragraph):
            text = ("! " if block.attention else "") + printable(block.text)
            console.print(
                Text(text, "bold" if block.headline else "yellow" if block.attention else "dim" * block.minor)
            )
        else:
            _print_table(console, block)
        after_table, first = isinstance(block, Table), False


def _print_table(console: Console, table: Table) -> None:
    """One part for each group, since a column of groups would not leave room for the numbers."""
    shown = min(len(table), MOST_ROWS)
    groups = table.columns[0].values[:shown] if table.columns[0].key == "group" else [None] * shown
    starts = [row for row in range(shown) if not row or groups[row] != groups[row - 1]]
    if 2 * len(starts) > shown:
        starts = [0]
    for start, stop in pairwise([*starts, shown]):
        if start:
            console.print()
        part = [replace(column, values=column.values[start:stop]) for column in table.columns]
        _print_grid(console, replace(table, columns=part).for_reading())
    if len(table) > MOST_ROWS:
        console.print(f"The first {MOST_ROWS} of {len(table)} rows. The files have them all.")
    if table.note:
        console.print(Text(printable(table.note), "dim"))


def _print_grid(console: Console, table: Table) -> None:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    cells = [column.shown() for column in table.columns]
    for column, texts in zip(table.columns, cells, strict=True):
        # A number that is cut or folded would read as another number.
        width = max(map(len, texts), default=0) if column.style else None
        justify: JustifyMethod = "right" if column.style else "left"
        grid.add_column(Text("\n".join(column.heading)), justify=justify, min_width=width, overflow="fold")
    for row in zip(*cells, strict=True):
        grid.add_row(*map(Text, row))
    console.print(Text(printable(table.title), "bold"))
    console.print(grid, crop=False)
