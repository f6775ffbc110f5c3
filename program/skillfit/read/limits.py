"""The stated limits on input. Each lies well above real use; docs/input.md lists them."""

from skillfit.errors import InputError

MIB = 2**20
UNPACKED_BYTES = 32 * 1024 * MIB
# Real exports shrink 10 to 50 times. Only files that unpack past the allowance are held to this.
PACKING_RATIO, PACKING_ALLOWANCE = 250, 256 * MIB
WORKBOOK_BYTES = 512 * MIB
WORKBOOK_CELLS = 20_000_000
LINE_CHARACTERS = 1_000_000
COLUMNS = 10_000
ROWS = 100_000_000
OPPORTUNITY = 10_000_000
KCS_A_STEP = 100
MATRIX_ITEMS = 5_000
MATRIX_STUDENTS = 200_000
MATRIX_CELLS = 100_000_000
MODEL_FILE_BYTES = 256 * MIB


def check_limit(place: str, amount: int, limit: int, unit: str, fix: str) -> None:
    if amount > limit:
        raise InputError(f"{place} is past the limit of {limit:,} {unit}; {fix}.")
