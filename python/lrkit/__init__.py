"""Matrix completion, sensing and robust PCA with nothing to tune.

>>> import numpy as np, lrkit
>>> table = np.array([[1, 2, 3], [2, 4, np.nan], [3, 6, 9]])
>>> print(lrkit.LowRankImputer().fit_transform(table)[1].round(4))
[2. 4. 6.]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import __version__ as __version__

# Each name is imported at its first use, so that the command `lr` does not wait for scikit-learn.
_HOMES = {
    "ConvergenceWarning": "_report",
    "FitWarning": "_report",
    "LowRankImputer": "_imputer",
    "MatrixCompletion": "_completion",
    "Report": "_report",
    "RobustPCA": "_rpca",
    "background": "_pictures",
    "inpaint": "_pictures",
    "lambda_path": "_functions",
    "load": "_functions",
    "sense": "_functions",
    "svd": "_functions",
}

if TYPE_CHECKING:
    from ._completion import MatrixCompletion as MatrixCompletion
    from ._functions import lambda_path as lambda_path
    from ._functions import load as load
    from ._functions import sense as sense
    from ._functions import svd as svd
    from ._imputer import LowRankImputer as LowRankImputer
    from ._pictures import background as background
    from ._pictures import inpaint as inpaint
    from ._report import ConvergenceWarning as ConvergenceWarning
    from ._report import FitWarning as FitWarning
    from ._report import Report as Report
    from ._rpca import RobustPCA as RobustPCA
else:
    __all__ = list(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'lrkit' has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__():
        return [*_HOMES, "__version__"]
