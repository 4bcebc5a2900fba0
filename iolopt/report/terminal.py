"""A document's answer on the terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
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
        if not first and (after_table or isinstance(block, Table)):
            console.print()
        if isinstance(block, Paragraph):
            text = ("! " if block.attention else "") + printable(block.text)
            console.print(Text(text, "bold" if block.headline else "yellow" if block.attention else ""))
        else:
            _print_table(console, block.for_reading())
        after_table, first = isinstance(block, Table), False


def _print_table(console: Console, table: Table) -> None:
    columns, title = table.columns, table.title
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    cells = [column.shown(MOST_ROWS) for column in columns]
    for column, texts in zip(columns, cells, strict=True):
        # A number that is cut or folded would read as another number.
        width = max(map(len, texts), default=0) if column.style else None
        justify = "right" if column.style else "left"
        grid.add_column(Text(printable(column.label)), justify=justify, min_width=width, overflow="fold")  # type: ignore[arg-type]
    for row in zip(*cells, strict=True):
        grid.add_row(*map(Text, row))
    console.print(Text(printable(title), "bold"))
    console.print(grid, crop=False)
    if len(table) > MOST_ROWS:
        console.print(f"The first {MOST_ROWS} of {len(table)} rows. The files have them all.")
    if table.note:
        console.print(Text(printable(table.note), "dim"))
