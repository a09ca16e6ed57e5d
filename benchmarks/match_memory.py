"""`witcap match`'s peak memory for 100,000 captions, as the number of images grows.

The backbones' vectors are random ones put into the feature cache. The rest is the real command,
and one image and one caption are left uncached so that the real models are loaded too.
"""

import tempfile
from pathlib import Path

from measure import WITCAP, in_own_process, measure
from PIL import Image

CAPTIONS = 100_000
IMAGE_COUNTS = (250, 1000)


def prepare(folder: Path) -> None:
    from synthetic import fill

    captions = [f"View {number} of the town" for number in range(CAPTIONS)]
    (folder / "pool.txt").write_text("\n".join(captions))
    images = [folder / f"Town_{number}.png" for number in range(max(IMAGE_COUNTS))]
    for number, path in enumerate(images):
        Image.new("RGB", (8, 8), number).save(path)
    texts = [caption.encode() for caption in captions]
    fill(folder, "text", texts)
    fill(folder, "sentence", texts)
    fill(folder, "image", [path.read_bytes() for path in images])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_own_process(prepare, folder)
        first = None
        for count in IMAGE_COUNTS:
            Image.new("RGB", (9, 9), count).save(folder / "New.png")
            names = ["New.png", *(f"Town_{number}.png" for number in range(1, count))]
            (folder / "rows.tsv").write_text("\n".join(["image_url", *names]))
            with (folder / "pool.txt").open("a") as pool:
                pool.write(f"\nA new caption for {count} images")
            files = (folder / "rows.tsv", folder / "pool.txt", "--output", folder / "out.jsonl")
            cost = measure(*WITCAP, "match", *files, home=folder)
            first = first or cost
            ratio = cost.gigabytes / first.gigabytes
            print(f"{count} images: {cost.gigabytes:.2f} GB ({ratio:.2f}×), {cost.seconds:.0f} s")


if __name__ == "__main__":
    main()
