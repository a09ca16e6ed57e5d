"""The pretrained models that witcap names, and the commits that new runs take them at."""

SIGLIP = "google/siglip2-base-patch16-224"
BERT = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
T5 = "google/flan-t5-base"
ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
VLM = "HuggingFaceTB/SmolVLM-500M-Instruct"
GLOVE = "glove-wiki-gigaword-100"

# By repository on Hugging Face. A checkpoint keeps the revision that it was trained with.
REVISIONS = {
    SIGLIP: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    BERT: "86b5e0934494bd15c9632b12f734a8a67f723594",
    MINILM: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "google/flan-t5-small": "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    T5: "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    ENTAILMENT: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    VLM: "753c1752602b5e739af7a7fa6947a635051897a3",
    "HuggingFaceTB/SmolVLM-256M-Instruct": "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    "timm/inception_v3.tv_in1k": "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}
