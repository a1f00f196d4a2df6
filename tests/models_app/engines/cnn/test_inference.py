import numpy as np
import pytest

from models_app.engines.cnn import inference
from models_app.engines.cnn.inference import Network
from models_app.engines.cnn.network import new_network, set_weights, weights_of
from models_app.engines.cnn.settings import check
from models_app.engines.cnn.vocabulary import Sequences

pytestmark = pytest.mark.slow

SHAPES = {
    "one layer": {"kernel_sizes": [1, 2, 5]},
    "even kernel, hidden layers": {"kernel_sizes": [4], "dense_layers": 2},
    "no convolution": {"convolutional_layers": 0},
    "three layers, pooled": {"convolutional_layers": 3, "kernel_sizes": [2, 3], "pool_size": 3},
}


def compared(shape):
    """A network with random weights, some sequences, and Keras's logits for them padded to 361."""
    settings = check({"embedding_size": 6, "filters": 5, "dense_nodes": 9} | shape)
    random = np.random.default_rng(0)
    keras = new_network(settings, 30, 3, seed=0)
    weights = {
        name: random.normal(0, 0.4, each.shape).astype("f4") for name, each in weights_of(keras).items()
    }
    set_weights(keras, weights)
    lengths = np.array([7, 0, 1, 2, 300, 7, 10, 45])
    sequences = Sequences(random.integers(1, 30, lengths.sum(), dtype=np.int32), lengths)
    return Network(weights, settings), sequences, keras(sequences.padded(np.arange(8), 361)).numpy()


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_numpy_gives_the_logits_of_keras(shape):
    network, sequences, expected = compared(shape)
    assert np.allclose(network.logits(sequences), expected, atol=1e-5)
    assert np.allclose(network.plain_logits(sequences[4]), expected[4], atol=1e-5)
    seen = [(first, last) for first, last, _ in network.contributions(sequences[4], np.ones(3))]
    assert seen and all(0 <= first <= last < 300 for first, last in seen)


@pytest.mark.parametrize(("limit", "value"), [("BLOCK", 40), ("LARGEST_TABLES", 10)])
def test_memory_limits_do_not_change_the_result(monkeypatch, limit, value):
    monkeypatch.setattr(inference, limit, value)
    network, sequences, expected = compared(SHAPES["one layer"])
    assert np.allclose(network.logits(sequences), expected, atol=1e-5)
