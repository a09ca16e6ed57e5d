"""A toy Wikipedia of coloured squares, and tiny stand-ins for the pretrained models."""

import contextlib
import csv
import io
import json
import random
import string

from PIL import Image

from witcap.check.readings import CheckerSettings, Reading
from witcap.frozen.description import FrozenModel
from witcap.text.words import stems

WIT_COLUMNS = [
    "language", "page_url", "image_url", "page_title", "section_title",
    "hierarchical_section_title", "caption_reference_description",
    "caption_attribution_description", "caption_alt_text_description", "mime_type",
    "original_height", "original_width", "is_main_image", "attribution_passes_lang_id",
    "page_changed_recently", "context_page_description", "context_section_description",
]  # fmt: skip
COLOURS = ["red", "green", "blue", "yellow", "black", "white", "purple", "orange"]
THINGS = ["house", "bridge", "tower", "church"]
WORDS = [*COLOURS, *THINGS, "a", "the", "in", "of", "is", "town", "with", "view", "old"]


def image_bytes(colour="red", image_format="PNG", size=(40, 30), speck=0):
    image = Image.new("RGB", size, colour)
    image.putpixel((0, 0), (speck % 256, speck // 256 % 256, 7))
    encoded = io.BytesIO()
    image.save(encoded, image_format)
    return encoded.getvalue()


def write_wit(path, rows, columns=WIT_COLUMNS, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, **{"delimiter": "\t"} | dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_figures(path, count, seed):
    """Each shows a coloured thing in a town whose name occurs nowhere else."""
    chance = random.Random(seed)
    (path.parent / "images").mkdir(exist_ok=True)
    rows = []
    for number in range(count):
        town = "".join(
            chance.choice("bdklmnrstv") + chance.choice("aeiou") for _ in range(4)
        ).title()
        colour, thing = COLOURS[number % len(COLOURS)], chance.choice(THINGS)
        name = f"images/{town}_{thing}.png"
        (path.parent / name).write_bytes(image_bytes(colour, speck=1000 * seed + number))
        forms = [f"A {colour} {thing} in {town}", f"The old {colour} {thing} of {town}"]
        caption = f"A {colour} {thing}" if number % 29 == 28 else chance.choice(forms)
        rows.append(
            {
                "language": "en",
                "page_url": f"https://en.wikipedia.org/wiki/{town}",
                "image_url": name,
                "page_title": town,
                "section_title": "Sights",
                "caption_reference_description": caption,
                "context_section_description": f"{town} is a town with a {thing}.",
            }
        )
    return write_wit(path, rows)


def save_siglip(folder, seed=0, second=False):
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import SiglipConfig, SiglipModel

    tokens = ["<pad>", "</s>", "<unk>", *WORDS]
    tokenizer = Tokenizer(models.WordLevel({t: n for n, t in enumerate(tokens)}, "<unk>"))
    if not second:
        tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", 1)]
    )
    size = {
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    torch.manual_seed(seed)
    config = SiglipConfig(
        text_config=size
        | {"vocab_size": 256_000 if second else len(tokens), "max_position_embeddings": 12},
        vision_config=size | {"image_size": 16, "patch_size": 8},
    )
    SiglipModel(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def save_bert(folder, width=32):
    import torch
    from tokenizers import BertWordPieceTokenizer
    from transformers import BertConfig, BertModel

    letters = [*string.ascii_lowercase, *string.digits]
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *WORDS,
        *letters,
        *(f"##{c}" for c in letters),
    ]
    tokens = list(dict.fromkeys(tokens))
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=width,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.1,
    )
    BertModel(config).save_pretrained(folder)
    BertWordPieceTokenizer({t: n for n, t in enumerate(tokens)}).save(
        str(folder / "tokenizer.json")
    )
    return folder


def save_classifier(folder, labels):
    from transformers import BertForSequenceClassification

    names = dict(enumerate(labels))
    model = BertForSequenceClassification.from_pretrained(save_bert(folder), id2label=names)
    model.save_pretrained(folder)
    return folder


def save_deberta(folder):
    """An untrained entailment model of the shipped checker's architecture."""
    import torch
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

    size = json.loads((save_bert(folder) / "config.json").read_text())["vocab_size"]
    torch.manual_seed(0)
    config = DebertaV2Config(
        vocab_size=size, hidden_size=32, pooler_hidden_size=32, intermediate_size=48,
        num_hidden_layers=2, num_attention_heads=4, relative_attention=True, position_buckets=16,
        position_biased_input=False, share_att_key=True, pos_att_type=["p2c", "c2p"],
        initializer_range=0.2, id2label=dict(enumerate(["contradiction", "neutral", "entailment"])),
    )  # fmt: skip
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    return folder


class WordReader:
    """Stands in for the checker's model. It supports a caption whose words its premise has, unless
    `says` holds other chances for it."""

    settings = CheckerSettings(entailment=FrozenModel("words"), support=0.8, conflict=0.6)

    def __init__(self):
        self.says, self.asked = {}, []

    def read(self, questions):
        self.asked += questions
        return [self.reading(text, premise) for premise, texts in questions for text in texts]

    def reading(self, text, premise):
        is_known = stems(text) <= {stem for passage in premise for stem in passage.stems}
        chances = self.says.get(text, (0.85, 0, 0.15) if is_known else (0, 0.85, 0.15))
        return Reading.of_whole(chances, text, premise)


class ListedCritic:
    """Stands in for the critic. It passes every caption, unless `says` holds other odds."""

    def __init__(self):
        self.says, self.asked = {}, []

    def read(self, captions, evidence):
        from witcap.rank.critic import Opinion

        self.asked += captions
        return [Opinion(*self.says.get(text, (20, 0))) for text in captions]


def save_t5(folder):
    import torch
    from tokenizers import Tokenizer, models
    from transformers import T5Config, T5ForConditionalGeneration

    whole = [f"▁{form}" for word in WORDS for form in (word, word.title())]
    letters = [*"▁,.:-'()", *string.ascii_letters, *string.digits]
    pieces = ["<pad>", "</s>", "<unk>", *whole, *letters]
    torch.manual_seed(0)
    config = T5Config(
        vocab_size=len(pieces), d_model=32, d_kv=8, d_ff=48, num_layers=2, num_heads=4,
        feed_forward_proj="gated-gelu", tie_word_embeddings=False, decoder_start_token_id=0,
    )  # fmt: skip
    T5ForConditionalGeneration(config).save_pretrained(folder)
    model = models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2)
    Tokenizer(model).save(str(folder / "tokenizer.json"))
    return folder


def save_vlm(folder):
    """SmolVLM's architecture and chat format, with random weights and the toy words."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import (
        Idefics3Config,
        Idefics3ForConditionalGeneration,
        Idefics3ImageProcessor,
        Idefics3Processor,
        PreTrainedTokenizerFast,
    )

    ids = {token: number for number, token in enumerate(["<pad>", "<unk>", "A", *WORDS])}
    words = Tokenizer(models.WordLevel(ids, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>", unk_token="<unk>", eos_token="<end_of_utterance>"
    )
    template = (
        "{% for part in messages[0].content %}{{ part.text or '<image>' }}{% endfor %}"
        "<end_of_utterance>Assistant:"
    )
    side = {"longest_edge": 16}
    images = Idefics3ImageProcessor(size=side, max_image_size=side)
    Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=template).save_pretrained(
        folder
    )
    size = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.3}  # fmt: skip
    torch.manual_seed(0)
    config = Idefics3Config(
        text_config=size | {"model_type": "llama", "vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": tokenizer.eos_token_id},
        vision_config=size | {"image_size": 16, "patch_size": 4},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"), scale_factor=2, pad_token_id=0,
    )  # fmt: skip
    Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    return folder


def save_timm(folder, architecture, seed=0):
    """A timm model with random weights, laid out as Hugging Face would serve it."""
    import timm
    import torch
    from timm.models._hub import save_for_hf

    torch.manual_seed(seed)
    model = timm.create_model(architecture)
    # Batch norms that have seen nothing let the features grow past half precision.
    torch.optim.swa_utils.update_bn([torch.randn(2, 3, 139, 139)], model)
    save_for_hf(model, folder, safe_serialization=True)
    return f"timm:local-dir:{folder}"


def save_word_vectors(path, width=12, header=False):
    chance = random.Random(0)
    lines = [
        " ".join([word, *(f"{chance.gauss(0, 1):.3f}" for _ in range(width))]) for word in WORDS
    ]
    path.write_text("\n".join([f"{len(WORDS)} {width}"] * header + lines) + "\n")
    return path


@contextlib.contextmanager
def edited_settings(checkpoint):
    path = checkpoint / "config.json"
    config = json.loads(path.read_text("utf-8"))
    yield config["settings"]
    path.write_text(json.dumps(config))


def proposal(*texts, generator="lstm"):
    """As from a generator that finds every caption equally likely."""
    from witcap.generate.interface import Candidate, Likelihood, Proposal

    candidates = [Candidate(text, generator, -1.0) for text in texts]
    return Proposal(candidates, [], lambda judged: [Likelihood(-5.0, 0.0)] * len(judged))


def article(wiki):
    """Parsoid HTML for the town of Kalo, whose images `wiki` then serves."""

    def image(name, colour, width=220):
        if colour:
            wiki.upload(name, image_bytes(colour))
        source = f"//{wiki.host}/wikipedia/commons/thumb/a/ab/{name}/{width}px-{name}?utm_source=x"
        return f'<a href="./Elsewhere"><img resource="./File:{name}" src="{source}" width="{width}"></a>'

    def inline(*arguments):
        return f'<span typeof="mw:File/Frameless">{image(*arguments)}</span>'

    return f"""<!DOCTYPE html><html><head><title>Kalo</title>
    <link rel="dc:isVersionOf" href="{wiki.url}/wiki/Kalo"></head><body lang="en">
    <section data-mw-section-id="0"><table class="infobox"><tr><td class="infobox-image">
      {inline("Kalo_house.png", "red")}<div class="infobox-caption">A red house in Kalo</div></td></tr>
      <tr><td class="infobox-image">{inline("Flag.png", "red", 23)}</td></tr></table>
      <p>Kalo is a town.<sup class="mw-ref">[1]</sup></p></section>
    <section data-mw-section-id="1"><h2>Sights</h2><p>There is much to see.</p>
      <section data-mw-section-id="2"><h3>Towers</h3>
        <figure typeof="mw:Transclusion mw:File/Thumb">{image("Kalo_tower.png", "blue")}
          <figcaption>The old <i>blue</i> tower of Kalo<sup class="mw-ref">[2]</sup></figcaption></figure>
        <p>Kalo is a town with a tower. The old blue tower of Kalo is tall.</p></section>
      <ul class="gallery"><li class="gallerycaption">Views</li>
        <li class="gallerybox"><div class="thumb">{inline("Kalo_bridge.png", "green")}</div>
          <div class="gallerytext">A black house in Vesu &lt;script&gt;alert(1)&lt;/script&gt;</div></li></ul>
      <figure typeof="mw:File">{image("Kalo_church.png", "yellow")}<figcaption></figcaption></figure>
      <figure typeof="mw:File/Thumb">{image("Gone.png", None)}<figcaption>A lost view</figcaption></figure>
      <div class="thumb"><div class="thumbinner"><div class="trow"><div class="tsingle">
        {inline("Kalo_view.png", "white")}</div></div>
        <div class="trow"><div class="thumbcaption">Two views</div></div></div></div>
    </section></body></html>"""
