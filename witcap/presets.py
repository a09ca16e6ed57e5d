"""The models that `witcap train` can build, as data."""

from dataclasses import dataclass

SIGLIP = "google/siglip-base-patch16-224"
INCEPTION = "timm:inception_v3.tv_in1k"
RESNET = "timm:resnet50.a1_in1k"
BERT = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
GLOVE = "glove-wiki-gigaword-100"


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    decays: bool = True  # a short warm-up, then linearly down to zero
    seed: int = 0
    minutes: float | None = None  # stop early, as if killed, once this long has passed


@dataclass(frozen=True)
class GeneratorSettings:
    architecture: str  # "plain" for the published decoder, "copy" for attention and copying
    embedding: int
    hidden: int
    layers: int
    dropout: float
    image_encoder: str = INCEPTION
    text_encoder: str = ""  # empty: the context isn't read
    text_layers: int | None = None  # None: all of them
    crops: int = 0  # random crops cached for each image; 0 uses the whole picture
    max_words: int = 50
    max_vocabulary: int = 30_000
    min_count: int = 2  # rarer words of the training captions are left out of the vocabulary
    max_tags: int = 0  # words that the backbone may see in an image, offered for copying
    target: str = "caption"
    image_width: int = 0  # set from the encoders when training starts
    text_width: int = 0
    tag_count: int = 0


@dataclass(frozen=True)
class EmbedderSettings:
    architecture: str  # "heads" on a backbone, or "vse"
    backbone: str  # for vse, the image encoder
    margin: float
    hardest: bool
    width: int = 0  # heads: set from the backbone
    image_width: int = 0
    word_width: int = 0
    prototypes: int = 0  # heads: training images kept to measure how generic a caption is
    hub_weight: float = 0.0


GENERATORS = {
    "lstm": (
        GeneratorSettings(
            "copy",
            embedding=192,
            hidden=384,
            layers=1,
            dropout=0.2,
            text_encoder=MINILM,
            text_layers=3,
            max_words=28,
            max_vocabulary=4200,
            min_count=3,
            max_tags=2400,
        ),
        Schedule(epochs=6, batch_size=48, learning_rate=2e-3, weight_decay=0.05),
    ),
    "baseline": (
        GeneratorSettings("plain", embedding=512, hidden=1024, layers=4, dropout=0.0, crops=4),
        Schedule(epochs=70, batch_size=64, learning_rate=3e-4, decays=False),
    ),
    "paper": (
        GeneratorSettings(
            "plain", embedding=1024, hidden=1536, layers=4, dropout=0.5, text_encoder=BERT, crops=4
        ),
        Schedule(epochs=170, batch_size=64, learning_rate=3e-4, decays=False),
    ),
}

EMBEDDERS = {
    # The textbook settings, which suit vse's random start, damage a pretrained backbone.
    "heads": (
        EmbedderSettings("heads", SIGLIP, margin=0.05, hardest=True),
        Schedule(epochs=10, batch_size=256, learning_rate=3e-5),
    ),
    "vse": (
        EmbedderSettings("vse", RESNET, margin=0.2, hardest=False, width=300),
        Schedule(epochs=15, batch_size=128, learning_rate=2e-3),
    ),
}

RERANKERS = {
    "captions": Schedule(epochs=30, batch_size=128, learning_rate=0.03, weight_decay=0.05),
    "match": Schedule(epochs=10, batch_size=128, learning_rate=0.02, weight_decay=0.1),
}
