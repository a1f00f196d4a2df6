"""What can be set on a neural model, and the papers' recipes. Light enough for the web process."""

from collections.abc import Mapping
from typing import Any

from annotation.errors import UserError
from models_app.engines.cnn.search import search_space, staged_search
from models_app.engines.declaration import Engine
from models_app.engines.setting import PREPROCESSING, Setting, completed

MOST_WEIGHTS = 100_000_000

SETTINGS = (
    PREPROCESSING,
    Setting(
        "vocabulary_size",
        "Vocabulary size",
        "integer",
        20_000,
        "The most frequent words are kept; all others count as one unknown word.",
        10,
        200_000,
        group="Text",
    ),
    Setting(
        "length",
        "Report length",
        "integer",
        0,
        "Words read from the start of each text. 0 reads all of it.",
        0,
        100_000,
        group="Text",
    ),
    Setting(
        "embedding_size",
        "Embedding size",
        "integer",
        64,
        "Numbers that stand for each word.",
        2,
        1024,
        group="Word vectors",
    ),
    Setting(
        "word2vec",
        "word2vec",
        "choice",
        "cbow-negative",
        "How word vectors are learned before training.",
        choices=(
            ("cbow-negative", "CBOW, negative sampling"),
            ("cbow-hierarchical", "CBOW, hierarchical softmax"),
            ("skipgram-negative", "Skip-gram, negative sampling"),
            ("skipgram-hierarchical", "Skip-gram, hierarchical softmax"),
            ("none", "None: start at random"),
        ),
        group="Word vectors",
    ),
    Setting(
        "word2vec_text",
        "word2vec reads",
        "choice",
        "labelled",
        "It never reads a test patient's notes.",
        choices=(("labelled", "The training items"), ("project", "The project's other notes too")),
        group="Word vectors",
    ),
    Setting(
        "word2vec_window",
        "word2vec window",
        "integer",
        5,
        "Words on each side that count as context.",
        1,
        20,
        group="Word vectors",
    ),
    Setting(
        "convolutional_layers",
        "Convolutional layers",
        "integer",
        1,
        "0 pools the word vectors themselves. One layer is much the fastest to apply.",
        0,
        4,
        group="Network",
    ),
    Setting(
        "kernel_sizes",
        "Kernel sizes",
        "integers",
        [2, 3],
        "Words that a filter sees at once, such as 3, 4, 5.",
        1,
        15,
        group="Network",
    ),
    Setting(
        "filters", "Filters", "integer", 100, "Feature maps for each kernel size.", 1, 1024, group="Network"
    ),
    Setting(
        "head_start",
        "Head start",
        "number",
        0.5,
        "Share of filters that start as detectors of telling phrases, not at random.",
        0,
        1,
        group="Network",
    ),
    Setting(
        "pool_size",
        "Max-pooling window",
        "integer",
        1,
        "Pools between convolutional layers. After the last, the maximum over the whole text is taken.",
        1,
        10,
        group="Network",
    ),
    Setting(
        "dense_layers",
        "Dense layers",
        "integer",
        0,
        "Hidden layers before the answer.",
        0,
        4,
        group="Network",
    ),
    Setting(
        "dense_nodes", "Dense nodes", "integer", 64, "Nodes in each hidden layer.", 1, 2048, group="Network"
    ),
    Setting(
        "dropout",
        "Dropout",
        "number",
        0.3,
        "Share of pooled features hidden at each step.",
        0,
        0.9,
        group="Training",
    ),
    Setting(
        "spatial_dropout",
        "Spatial dropout",
        "number",
        0.1,
        "Share of embedding dimensions hidden at each step.",
        0,
        0.9,
        group="Training",
    ),
    Setting(
        "word_dropout",
        "Word dropout",
        "number",
        0.1,
        "Share of words read as unknown at each step.",
        0,
        0.9,
        group="Training",
    ),
    Setting(
        "l1", "L1 penalty", "number", 0.0, "On the convolutional and dense weights.", 0, 1, group="Training"
    ),
    Setting(
        "l2", "L2 penalty", "number", 0.0, "On the convolutional and dense weights.", 0, 1, group="Training"
    ),
    Setting(
        "optimiser",
        "Optimiser",
        "choice",
        "adam",
        choices=(
            ("adam", "Adam"),
            ("nadam", "Nadam"),
            ("rmsprop", "RMSprop"),
            ("adagrad", "Adagrad"),
            ("adadelta", "Adadelta"),
            ("sgd", "Stochastic gradient descent"),
        ),
        group="Training",
    ),
    Setting(
        "learning_rate",
        "Learning rate",
        "number",
        0.0,
        "0 suits it to the texts: lower for long ones.",
        0,
        10,
        group="Training",
    ),
    Setting(
        "schedule",
        "Learning rate schedule",
        "choice",
        "cosine",
        choices=(("cosine", "Falls to zero by the end"), ("constant", "Constant")),
        group="Training",
    ),
    Setting("batch_size", "Batch size", "integer", 32, "", 1, 1024, group="Training"),
    Setting(
        "epochs",
        "Epochs",
        "integer",
        0,
        "Passes over the training items. 0 suits it to their number.",
        0,
        500,
        group="Training",
    ),
)

_PLAIN_TRAINING = {
    "head_start": 0.0,
    "word_dropout": 0.0,
    "spatial_dropout": 0.0,
    "dropout": 0.5,
    "schedule": "constant",
}
_SENDERS = _PLAIN_TRAINING | {
    "preprocessing": "senders",
    "vocabulary_size": 1000,
    "length": 1000,
    "embedding_size": 128,
    "word2vec": "none",
    "spatial_dropout": 0.5,
    "pool_size": 3,
    "learning_rate": 0.01,
    "batch_size": 32,
    "epochs": 50,
}
_COQUET = _PLAIN_TRAINING | {
    "preprocessing": "coquet",
    "length": 361,
    "embedding_size": 300,
    "word2vec": "cbow-hierarchical",
    "word2vec_text": "project",
    "word2vec_window": 5,
    "kernel_sizes": [3, 4, 5],
    "filters": 100,
    "learning_rate": 0.001,
}


def check(settings: Mapping[str, Any]) -> dict[str, Any]:
    full = completed(SETTINGS, settings)
    taps, maps = sum(full["kernel_sizes"]) * full["filters"], len(full["kernel_sizes"]) * full["filters"]
    weights = (full["vocabulary_size"] + taps) * full["embedding_size"]
    weights += max(full["convolutional_layers"] - 1, 0) * taps * maps
    if weights > MOST_WEIGHTS:
        raise UserError(
            f"These settings give about {weights:,} weights, and the limit is {MOST_WEIGHTS:,}. "
            "Lower the vocabulary size, the embedding size or the number of filters."
        )
    return full


def reads_unlabelled(settings: Mapping[str, Any]) -> bool:
    full = check(settings)
    return bool(full["word2vec"] != "none" and full["word2vec_text"] == "project")


PRESETS = {
    "default": check({}),
    "senders-cnn": check(_SENDERS | {"kernel_sizes": [3], "filters": 64}),
    "senders-no-convolution": check(_SENDERS | {"convolutional_layers": 0}),
    "coquet": check(_COQUET),
}

ENGINE = Engine(
    name="cnn",
    title="CNN",
    description="a neural network that learns from gold in minutes",
    predictor="models_app.engines.cnn.engine:NeuralPredictor",
    settings=SETTINGS,
    check=check,
    presets=PRESETS,
    preset_titles={
        "senders-cnn": "Senders 2020, with convolution",
        "senders-no-convolution": "Senders 2020, no convolution",
        "coquet": "Coquet 2019",
    },
    learns=True,
    reads_unlabelled=reads_unlabelled,
    is_slow=True,
    search_space=search_space,
    staged_search=staged_search,
)
