"""What an editor may think of a suggestion."""

from typing import Literal, get_args

# Useful; only the file name or the title; untrue or unfounded; and in need of an edit.
Grade = Literal["good", "bare", "false", "broken"]
GRADES: tuple[Grade, ...] = get_args(Grade)
