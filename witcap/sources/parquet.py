"""Parquet files: `wikimedia/wit_base`, and img2dataset's shards."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.parquet

from witcap.errors import WitcapError
from witcap.figure import BadRow, Row
from witcap.sources import img2dataset, wit_base

# Rows hold pixels, so few are decoded at a time.
_BATCH_ROWS = 64


def read_parquet(path: Path) -> Iterator[Row]:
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
                    yield img2dataset.parquet_figure(record, path)
            except wit_base.MALFORMED as error:
                yield BadRow("", f"{path}, row {number}: a field is malformed ({error}); mend it")
    except (pyarrow.ArrowException, OSError) as error:
        raise WitcapError(f"{path}: the Parquet file is damaged; download it again") from error
