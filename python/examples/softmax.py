import assay
import numpy as np


@assay.kernel("softmax")
def softmax(x: np.ndarray, y: np.ndarray) -> None:
    e = np.exp(x - x.max(axis=1, keepdims=True))
    y[:] = e / e.sum(axis=1, keepdims=True)


print(assay.check(softmax))
