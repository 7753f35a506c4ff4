import numpy as np

from dsdlkit.metrics import SemanticMetric

truth = np.array([[0, 1, 1, 1, 1, 2, 2, 255]])
guess = np.array([[0, 1, 1, 1, 2, 2, 2, 1]])

metric = SemanticMetric(["road", "car"])
metric.update(truth, guess)
scores = metric.compute()["metrics"]

assert np.isclose(scores["mIoU"], (1 + 3 / 4 + 2 / 3) / 3)
assert np.isclose(scores["mPA"], (1 + 3 / 4 + 1) / 3)
