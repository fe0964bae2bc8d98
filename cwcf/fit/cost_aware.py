"""The estimator that chooses, row by row, which features to buy."""

from collections.abc import Mapping
from typing import Any, Self

from cwcf.core.arrays import Array
from cwcf.core.brier import Brier
from cwcf.errors import InputError
from cwcf.files.pricing.losses import read_loss
from cwcf.fit.base import TableClassifier
from cwcf.fit.buying import BuyingEstimator
from cwcf.fit.fit_model import fit_model
from cwcf.runtime.agreement import Agreement, as_min_agreement, read_agreements
from cwcf.runtime.model import Model
from cwcf.runtime.promise import read_promises


class CostAwareClassifier(TableClassifier, BuyingEstimator):
    """A classifier that buys features as it needs them, and stops when more are not worth it.

    It minimises the mean of spending, error cost and the cost of waiting. It is a scikit-learn
    wrapper around a `Model`, which `fit` leaves in `model_`. docs/api.md has more on each argument.

    Parameters
    ----------
    prices : number, sequence, mapping, DataFrame or path, default 1
        What each feature costs: one price for all, one for each column, or a price table. That
        has the columns `feature, price` and optionally `group, group_fee, delayed,
        requires, mandatory, billed_if_unavailable, direction`.
    error_cost : number, column's name, DataFrame, nested mapping or path, optional
        What a wrong answer costs, in the same money. In a table, rows are true classes and columns
        answers; a column that is not a class, such as "refer", is an extra answer. Without
        `error_cost`, a budget means the best accuracy within that budget; with no budget either,
        the error cost is 200/3 of the mean price.
        The cost, or a cell of the table, may be a column of `X` or a multiple, as in "0.6*amount".
        That column is then known and free.
    budget : number, optional
        The most that any one row may spend on features.
    mean_budget : number, optional
        What a row should spend on average. Single rows may spend more.
    categorical : list of columns, optional
        Columns of numeric codes, by name, position or mask. Text columns need no naming.
    effort : number, default 1
        A factor on the amount of training or search. Below 1 is quicker and may be less accurate.
    method : str, default "auto"
        "auto" chooses among "panel", "protocol", "running_score", "mixture", "cascade" and
        "lookahead". Or name one of them, or any other agent of the pipeline, which then has
        the settings of the preset `quick`.
    random_state : int, RandomState or None, default 0
        Seeds the networks, and the choice of rows that are held back to test a promise.
        A panel or a protocol depends on the rows alone.
    device : "cpu" or "cuda", default "cpu"
        Where it trains.
    n_jobs : int, optional
        How many cores a fit may use; -1 is all. The result does not depend on it.
    verbose : int, default 0
        Above 0, progress is shown on standard error. A terminal always gets a progress bar.
    wait_cost : number, default 0
        What one wait for delayed results costs.
    max_waits : int, optional
        The most times that any one row may wait for delayed results.
    max_leaves : int, optional
        The most leaves that a protocol may have, and the most tests in a running score. With it,
        "auto" chooses only among the models that a person can read.
    min_recall : mapping, optional
        The least recall to promise on new rows, by class, such as {"overt": 0.95}. With a tuple of
        classes as the key, any of them counts as found, and so does an extra answer like "refer".
        Half the rows of these classes are held back to test it.
    confidence : number, default 0.9
        The chance, over samples of training rows, that every promise holds.
    final_model : fitted classifier, optional
        Your own model, as the last step. Cheap steps answer the easy rows, and the rest buy its
        features and get its answer. It is never refitted. With it, `y` may be None.
    min_agreement : number or mapping, optional
        A promise to give `final_model`'s answer for this share of new rows, or for a share of
        those that it gives each class, and to spend as little as that allows.
    protocol : path or mapping, optional
        A protocol of your own, as YAML. It is followed to the letter, and only its branches marked
        `learn`, or left out for unavailable tests, are grown. See docs/protocols.md.
    blanks : "unmeasured", "unavailable" or "extrapolated", or a mapping of them by feature
        What a blank in past records means: a test that nobody ordered, and that will be bought and
        paid for in use; or one that could not be had, and will be lacking as often in use. Under
        "unmeasured", the default, a test is not ordered for a kind of case that never had it, and
        a note says so. "extrapolated" means the same but allows that.
    monotonic_cst : mapping or sequence of 1, -1 and 0, optional
        For two classes, by feature. With 1, a higher value never moves the final answer away from
        `classes_[1]`, whatever else that makes the model buy; with -1, never towards it. Only the
        protocol and the running score can guarantee this, so "auto" chooses between them.
    loss : str or subclass of Loss, optional
        "brier" pays for good probabilities, and not only for the answer: an error then costs
        `error_cost` times the Brier score. You may also give a subclass of `cwcf.extend.Loss`, or
        the name under which an installed package declares one.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.
    model_ : Model
        The fitted model, which needs only NumPy.
    method_ : str
        The method that the fitted model uses. Under "auto" it is the chosen candidate.
    candidates_ : DataFrame
        A row for each candidate: its estimated `total_cost`, `spent`, `size`, and whether it was
        `chosen`. Empty for the methods that make no such estimate. With no error cost, or with a
        mean budget, `total_cost` is None: read `spent` and `error_rate`.
    error_cost_ : float, str, DataFrame or None
        The error cost that total costs are counted with: yours, or with no other aim cwcf's
        default. None under a budget or `min_agreement` alone, which have no total cost.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = CostAwareClassifier(prices=1, budget=3, effort=0.5).fit(X, y)
    >>> float(model.acquire(X).spent.max())
    3.0
    """

    PROMISES = ("min_recall", "min_agreement")

    def __init__(
        self,
        prices: Any = 1,
        error_cost: Any = None,
        budget: float | None = None,
        mean_budget: float | None = None,
        categorical: Any = None,
        effort: float = 1.0,
        method: str = "auto",
        random_state: Any = 0,
        device: str = "cpu",
        wait_cost: float = 0,
        max_waits: int | None = None,
        max_leaves: int | None = None,
        min_recall: Mapping[Any, float] | None = None,
        confidence: float = 0.9,
        blanks: Any = "unmeasured",
        n_jobs: int | None = None,
        verbose: int = 0,
        final_model: Any = None,
        min_agreement: float | Mapping[Any, float] | None = None,
        protocol: Any = None,
        monotonic_cst: Any = None,
        loss: Any = None,
    ) -> None:
        self.prices = prices
        self.error_cost = error_cost
        self.budget = budget
        self.mean_budget = mean_budget
        self.categorical = categorical
        self.effort = effort
        self.method = method
        self.random_state = random_state
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.wait_cost = wait_cost
        self.max_waits = max_waits
        self.max_leaves = max_leaves
        self.min_recall = min_recall
        self.confidence = confidence
        self.blanks = blanks
        self.final_model = final_model
        self.min_agreement = min_agreement
        self.protocol = protocol
        self.monotonic_cst = monotonic_cst
        self.loss = loss

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        validation: Any = None,
        groups: Any = None,
        time: Any = None,
    ) -> Self:
        """Learn from records, in which NaN is a blank.

        Parameters
        ----------
        X : array or DataFrame of shape (n, F)
        y : array of shape (n,)
            With `final_model` it may be None, and that model's answers then stand in for it.
        sample_weight : array of shape (n,), optional
        validation : (X, y), optional
            Rows for early stopping and calibration. Without them, a method that needs some holds
            out 15% of `X`.
        groups : array of shape (n,), optional
            Rows with the same value, such as one patient's visits, stay together in every split.
            So do rows that are copies of each other.
        time : array of shape (n,), optional
            Each row's time, as dates or numbers. Whenever the fit holds rows out to judge a model,
            it then holds out the latest ones.
        """
        options = self._options(self.device, self.protocol)
        data = self._read(
            X,
            y,
            sample_weight,
            validation,
            groups,
            time,
            classifier=self.final_model,
            agrees=self.min_agreement is not None,
            prices=self.prices,
            blanks=self.blanks,
        )
        loss = read_loss(self.loss, len(data.classes))
        goal = self._goal(data, loss, monotonic_cst=self.monotonic_cst)
        promises = read_promises(self.min_recall, self.confidence, data.classes.tolist())
        promises += read_agreements(self.min_agreement, self.confidence, data.classes.tolist())
        self.model_ = fit_model(data, goal, options, promises)
        return self

    @classmethod
    def _around(cls, model: Model) -> Self:
        estimator, loss = super()._around(model), type(model.goal.loss)
        estimator.loss = model.goal.loss and ("brier" if loss is Brier else loss)
        if model.promises:
            estimator.confidence = model.promises[0].confidence
            recalls = [own for own in model.promises if not isinstance(own, Agreement)]
            estimator.min_recall = {own.key(model.classes): own.recall for own in recalls} or None
            estimator.min_agreement = as_min_agreement(model.promises, model.classes)
        return estimator

    def _take_terms_from(self, model: Model) -> None:
        directions = {model.features[feature]: sign for feature, sign in model.goal.directions}
        self.monotonic_cst = directions or None

    def predict(self, X: Any) -> Array:
        """Return the answers of least expected error cost, from only what the policy buys."""
        answers = self._model.answers
        texts = [answer for answer in answers.tolist() if isinstance(answer, str)]
        if 0 < len(texts) < len(answers):
            raise InputError(
                f"The answers mix numbers with text, such as {texts[0]!r}, and scikit-learn takes"
                " no such array. Use acquire(X).label, or give every class and answer as text, or"
                " every one as a number."
            )
        return self.acquire(X).label

    def _answers(self, X: Any) -> Array:
        return self.acquire(X).label

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities (n, C), from only what the policy buys."""
        return self.acquire(X).proba
