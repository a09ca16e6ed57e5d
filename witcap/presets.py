"""The models that `witcap train` can build, as data."""

from dataclasses import dataclass

SIGLIP = "google/siglip-base-patch16-224"
INCEPTION = "timm:inception_v3.tv_in1k"
RESNET = "timm:resnet50.a1_in1k"
BERT = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
T5 = "google/flan-t5-small"
GLOVE = "glove-wiki-gigaword-100"
# The first is the one whose own order `--without rerank` gives.
SHIPPED_GENERATORS = ("lstm", "t5")


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    decays: bool = True  # a short warm-up, then linearly down to zero
    averages: bool = False  # at the end, try the mean of the best and the last weights
    seed: int = 0
    minutes: float | None = None  # stop early, as if killed, once this long has passed


@dataclass(frozen=True)
class GeneratorSettings:
    architecture: str  # "plain" for the published LSTM, "copy" for attention and copying, or "t5"
    embedding: int = 0  # these three size an LSTM
    hidden: int = 0
    layers: int = 0
    adapter_rank: int = 0
    dropout: float = 0.0
    image_encoder: str = INCEPTION
    text_encoder: str = ""  # empty: the context isn't read
    text_layers: int | None = None  # None: all of them
    crops: int = 0  # random crops cached for each image; 0 uses the whole picture
    max_words: int = 50  # for t5, pieces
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
    dropout: float = 0.2  # of the frozen features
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
        Schedule(epochs=6, batch_size=48, learning_rate=2e-3, weight_decay=0.05, averages=True),
    ),
    "t5": (
        GeneratorSettings(
            "t5",
            adapter_rank=32,
            dropout=0.4,
            image_encoder=SIGLIP,
            text_encoder=T5,
            max_words=32,
            max_vocabulary=12_000,
            max_tags=2400,
        ),
        Schedule(epochs=2, batch_size=16, learning_rate=1.2e-3, weight_decay=0.02, averages=True),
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
        EmbedderSettings(
            "heads",
            SIGLIP,
            margin=0.01,
            hardest=False,
            dropout=0.1,
            prototypes=4000,
            hub_weight=0.4,
        ),
        Schedule(epochs=10, batch_size=256, learning_rate=1e-4),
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
