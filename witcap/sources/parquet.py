"""Parquet files: `wikimedia/wit_base`, and img2dataset's shards."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.parquet

from witcap.errors import WitcapError
from witcap.figure import BadRow, Row
from witcap.sources import sidecars, wit_base
from witcap.sources.choices import Choices
from witcap.sources.records import image_ref, wit_figures

# Rows hold pixels, so few are decoded at a time.
_BATCH_ROWS = 64


def read_parquet(path: Path, choices: Choices) -> Iterator[Row]:
    passed: Counter[str] = Counter()
    try:
        file = pyarrow.parquet.ParquetFile(path)
        columns = [name for name in file.schema_arrow.names if name != "embedding"]
        if "image_url" not in columns and "url" not in columns:
            raise WitcapError(
                f"{path}: no `image_url` or `url` column; give wit_base or img2dataset"
            )
        batches = file.iter_batches(_BATCH_ROWS, columns=columns)
        records = (record for batch in batches for record in batch.to_pylist())
        for number, record in enumerate(records, 1):
            try:
                if "image_url" in columns:
                    yield from wit_base.figures_of(record, path.parent)
                elif record.get("status", "success") == "success":
                    data = next(filter(None, map(record.get, ("jpg", "png", "webp"))), None)
                    yield from wit_figures(record, image_ref(record["url"], path.parent, data))
                else:
                    passed[sidecars.FAILED] += 1
            except wit_base.MALFORMED as error:
                yield BadRow("", f"{path}, row {number}: a field is malformed ({error}); mend it")
    except (pyarrow.ArrowException, OSError) as error:
        raise WitcapError(f"{path}: the Parquet file is damaged; download it again") from error
    choices.left_out(path, passed)
