"""A fitted model: what training yields, and all that is needed to use it."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from cwcf.errors import InputError, note
from cwcf.learners.bands.policy import Bands
from cwcf.plans import outlining
from cwcf.plans.describing import Describes
from cwcf.plans.wording import listed
from cwcf.runtime import batches, extras, freezing, new_terms, spark, tradeoff
from cwcf.runtime.acquisition import Acquisition
from cwcf.runtime.cases.case import Case
from cwcf.runtime.cases.case_file import read_case
from cwcf.runtime.cases.open_cases import NextSteps, next_steps
from cwcf.runtime.fetching import Fetcher
from cwcf.runtime.final.final_file import attached, for_a_file
from cwcf.runtime.fingerprint import fingerprint
from cwcf.runtime.fitted import Fitted, as_list
from cwcf.runtime.fitted import Training as Training
from cwcf.runtime.saving import storage
from cwcf.runtime.totals import reported_candidates

KEEP: Any = type("Keep", (), {"__repr__": lambda self: "<unchanged>"})()


class Model(Fitted):
    """A fitted model, which needs only NumPy. `Model.load` or an estimator's `model_` gives one.

    It never changes: `with_terms` returns another.

    Attributes
    ----------
    features : list
        The names of the columns that it was fitted on.
    classes, answers : ndarray
        The classes in the order of `proba`; the classes followed by extra answers, like "refer".
        A numeric target has none: these then name three bands of its values, for drift warnings.
    method : str
        The method whose policy is used. Under "auto" it is the candidate that was chosen.
    candidates : list of dict
        The estimated costs by which "auto" chose its method; empty if there was no choice.
    ranges : dict
        For each number or date (in days since 1970), its (low, high) in training, rounded outwards.
    promises : list of Promise
        The entries of `min_recall`, `min_agreement` or `max_error`, each with its test's result.
    frozen : bool
        It holds no training row, so it takes new prices or limits only when given its rows again.
    fingerprint : str
        A short hash that identifies this model. A saved case records it.
    id_column, target_column : str or None
        As given to `cwcf fit`.
    fitted_on : str or None
        The day of the fit.
    unseen_recall : list of [found, rows] or None
        For each class, how many held-out rows `cwcf fit` saw answered rightly, and of how many.

    Examples
    --------
    >>> import cwcf
    >>> rows = [{"fever": 36.5 + row % 4} for row in range(80)]
    >>> labels = ["ill" if row["fever"] > 38 else "well" for row in rows]
    >>> model = cwcf.CostAwareClassifier(1, 100, effort=0.2).fit(rows, labels).model_
    >>> case = model.new_case()
    >>> case.tell(case.ask(), 39.5)
    >>> case.ask(), case.label, case.spent
    (None, 'ill', 1.0)
    """

    @staticmethod
    def load(path: str | os.PathLike[str], final_model: Any = None) -> "Model":
        """Read a file that `save` wrote, in any version. It holds only data, and runs no code.

        A model that ends in your own classifier needs it again, as `final_model`. That is tried on
        a few made-up rows, to notice if it is another.

        Raises
        ------
        InputError
            If the file is absent, damaged, or of a later format.
        """
        with storage.reading(path):
            model = Model(**storage.read(path))
            storage.check_parts(model)
        return attached(model, final_model, path)

    def save(self, path: str | os.PathLike[str], frozen: bool = True) -> None:
        """Write one file, whole or not at all, with no pickle inside.

        Parameters
        ----------
        path : str or path
        frozen : bool, default True
            A frozen file holds no training row, so `with_terms` needs those rows again to change
            its prices or limits. With False the file keeps training rows, and must be protected
            like the data itself.
        """
        storage.write(path, for_a_file(self.frozen_copy() if frozen else self, path))
        if not frozen and not self.frozen:
            note(f"{path} is not frozen: it holds training rows, and is as private as its data.")
        elif frozen and self.fitted_on is None:
            note(f"{path} may name rare categories, as an earlier release fitted it. Fit it again.")

    def frozen_copy(self) -> "Model":
        """Return the model that `save` writes by default, which holds no training row."""
        frozen = freezing.frozen_copy(self)
        pairs = zip(self.goal.prices.words, frozen.schema.levels, strict=False)
        return new_terms.with_words(frozen, tuple(words.among(levels) for words, levels in pairs))

    @property
    def candidates(self) -> list[dict[str, Any]]:
        return reported_candidates(self, [dict(own) for own in self.figures])

    def acquire(
        self,
        rows: Any,
        known: Iterable[Any] | None = None,
        audit: float = 0.0,
        random_state: Any = None,
        reasons: int = 0,
    ) -> Acquisition:
        """Run the model on rows that hold their values already, paying only for what it orders.

        The model sees a value only once it has bought it. The result has each row's answer, what it
        bought and what that cost.

        Parameters
        ----------
        rows : array, list of dicts, dict of columns, or any library's dataframe
            A missing value is unavailable.
        known : list of names, optional
            Columns that are in hand from the start, and free.
        audit : float, default 0
            The share of rows, drawn at random, that get every test whatever the budget. The
            result's `audited` marks them.
        random_state : int, optional
            The seed for drawing the audited rows.
        reasons : int, default 0
            Give each row up to this many reasons: the values that counted most for its answer.
        """
        return batches.from_records(self, rows, self.mask(known), audit, random_state, reasons)

    def acquire_lazily(
        self,
        rows: Iterable[Any],
        fetch: Callable[[Any, list[Any]], Any],
        by_round: bool = False,
        on_error: str = "raise",
        reasons: int = 0,
    ) -> Acquisition:
        """Like `acquire`, for values that do not exist until they are asked for.

        Parameters
        ----------
        rows : iterable
            Anything that stands for the cases, such as their identifiers.
        fetch : callable
            `fetch(feature_name, list_of_rows)` returns a value for each row, or None.
            It is called only for what is bought, and never again for a value that it gave.
        by_round : bool, default False
            Call `fetch(list_of_names, list_of_rows)` once for all that is ordered together. It
            returns a table of those columns.
        on_error : "raise" or "unavailable", default "raise"
            With "unavailable", a call that raises is split in halves until the bad rows are found,
            and the rest is given up if the vendor answers no call at all. What fails counts as
            unavailable, is not billed, and is listed in the result's `failures`. So is a row on
            which a final model fails, which then gets the answer of cwcf's own trees.
        reasons : int, default 0
            As in `acquire`. They take no further call to `fetch`.
        """
        fetcher = Fetcher.checked(rows, fetch, self.schema, by_round, on_error)
        return batches.by_fetching(self, fetcher, reasons)

    def acquire_on_spark(
        self,
        frame: Any,
        fetch: Callable[[Any, list[Any]], Any] | None = None,
        keep: Iterable[str] | None = None,
        known: Iterable[Any] | None = None,
        by_round: bool = False,
        on_error: str = "raise",
        reasons: int = 0,
    ) -> Any:
        """`acquire`, or with `fetch` `acquire_lazily`, on each partition of a Spark DataFrame.

        Parameters
        ----------
        frame : pyspark.sql.DataFrame
            Full records, or with `fetch` whatever that needs to find a case's values.
        fetch : callable, optional
            `fetch(feature_name, rows)` runs on the workers. A row is a dict of `frame`'s columns.
        keep : list of str, optional
            The columns of `frame` to pass on. By default, all.
        known, by_round, on_error, reasons
            As in `acquire` and `acquire_lazily`.

        Returns
        -------
        pyspark.sql.DataFrame
            The kept columns, `label`, `spent`, `waits`, `bought` and `p_CLASS` (for a score,
            `value`, `low` and `high` in place of the label and the probabilities); `reasons` if
            asked for; and with `fetch`, `failed`: the features that could not be fetched. Spark
            computes it anew, and so buys again, for every action. Write it once, and read what was
            written.
        """
        kept = None if keep is None else as_list(keep)
        return spark.on_spark(self, frame, fetch, kept, as_list(known), by_round, on_error, reasons)

    def new_case(
        self,
        known: Mapping[Any, Any] | None = None,
        bought: Mapping[Any, Any] | None = None,
        unavailable: Iterable[Any] | None = None,
        pending: Iterable[Any] | None = None,
        rounds: Iterable[Iterable[Any]] | None = None,
        name: str | None = None,
        waited: Iterable[Any] | None = None,
    ) -> Case:
        """Open a live case, or take one up again.

        Parameters
        ----------
        known : mapping, optional
            Values that cost nothing.
        bought : mapping, optional
            Values that were paid for; they count in `spent` and against the budget.
        unavailable : list, optional
            Features that cannot be had.
        pending : list, optional
            Features that were ordered, and whose results are still out.
        rounds : list of lists, optional
            The features that were ordered together, from which the waits are counted. Left out,
            they are inferred by replaying the model, which can go wrong if a value was corrected.
        name : str, optional
        waited : list, optional
            Delayed features whose results had come and were then removed. Their waits still count.
        """
        try:
            known, bought = (dict({} if given is None else given) for given in (known, bought))
        except (TypeError, ValueError):
            raise InputError("Give known and bought as {feature: value}.") from None
        for absent in as_list(unavailable):
            if absent in bought:
                raise InputError(f"{absent!r} is both bought and unavailable. Give it once.")
            bought[absent] = None
        own = None if rounds is None else list(map(as_list, as_list(rounds)))
        return Case(self, known, bought, as_list(pending), own, as_list(waited), name)

    def open_case(self, source: str | os.PathLike[str] | Mapping[str, Any]) -> Case:
        """Take up a case that `Case.save` or a page has saved: its file, or that file's content.

        Raises
        ------
        InputError
            If it is not a saved case, or was saved with another model.
        """
        return self.new_case(**read_case(source, self.fingerprint))

    def next_steps(self, rows: Any, known: Iterable[Any] | None = None) -> NextSteps:
        """What to order next for each of many cases in progress.

        In the table `rows`, a blank is not measured yet and a filled cell was bought, unless its
        column is among `known`. A cell may also say "unavailable" or "pending".
        """
        steps = next_steps(self, rows, self.mask(known))
        for text in steps.warnings:
            note(text)
        return steps

    def with_terms(
        self,
        prices: Any = KEEP,
        error_cost: Any = KEEP,
        budget: Any = KEEP,
        mean_budget: Any = KEEP,
        wait_cost: Any = KEEP,
        max_waits: Any = KEEP,
        training: Training | None = None,
    ) -> "Model":
        """Return a model for other prices, error costs or limits.

        An argument that is left out stays as it is, and None clears it. A protocol or a panel is
        grown anew, and under "auto" another candidate may win. A promise such as `min_recall` does
        not carry over, and a warning says so.

        A frozen model, which is one saved without its training rows, needs `training=(X, y)` or
        `(X, y, sample_weight)`, and is fitted to them again. Any other model needs them only for a
        new direction, or to change the column that error costs are proportional to. No data is
        needed to change just the price table's labels, units, questions and levels. Prices that
        come with none of those leave them as they are.
        """
        given = {"prices": prices, "error_cost": error_cost, "budget": budget}
        given |= {"mean_budget": mean_budget, "wait_cost": wait_cost, "max_waits": max_waits}
        changes = {name: value for name, value in given.items() if value is not KEEP}
        return new_terms.changed(self, changes, training)

    def tradeoff(
        self, rows: Any, labels: Any, training: Training | None = None
    ) -> list[dict[str, Any]]:
        """What the model would spend and achieve if mistakes cost from 1/8 to 16 times as much.

        It returns a dict for each multiple, measured on `rows` and `labels` with the model that
        `with_terms` gives. With a mean budget, or with no error cost, it is the budget that varies.

        A dict has `error_cost` (for a table of costs, the mean cost of a mistake), `spent`,
        `accuracy`, and `total_cost`, which is counted at the model's own error cost and is NaN if
        it has none. Where `error_cost` alone does not define the point, `terms` holds the arguments
        of `with_terms`. A numeric target has `error` in place of `accuracy`, and the Brier loss
        adds `brier`.

        A frozen model, which is one saved without its training rows, needs them as `training=(X,
        y)`, and is fitted again for each point.
        """
        return tradeoff.points(self, lambda model: tradeoff.labelled(model, rows, labels), training)

    def describe(self, brief: bool = False) -> str:
        """Return a readable model, such as a protocol or a panel, as text in the user's words.

        `brief` leaves out what follows the main part: the branches for unavailable tests, or a
        scorecard's lookup table of expected costs. A model with no readable form raises
        `InputError`.
        """
        acting = self.acting_policy
        if self.plan:
            return outlining.describe(self.plan, self.wording, self.acting_terms, brief)
        if isinstance(acting, Bands) and (each := acting.in_words(self.wording, self.acting_terms)):
            return each
        if not isinstance(acting, Describes):
            raise InputError(
                f"A {self.method} model cannot be written out as text. For one that can, fit with"
                " method='protocol', 'running_score' or 'panel'."
            )
        return acting.describe(self.wording, self.acting_terms)

    def to_sql(
        self, dialect: str, table: str = "cases", next: bool = False, id_column: str | None = None
    ) -> str:
        """One SELECT that answers the rows of a table as this model does.

        Parameters
        ----------
        dialect : "duckdb", "postgres", "spark", "bigquery" or "snowflake"
        table : str, default "cases"
            A table or view, such as "sales.cases", with a column for each feature.
        next : bool, default False
            Say what to order next for each open case, as `next_steps` does. NULL then means not
            measured yet. Otherwise the rows are full records, in which NULL is unavailable.
        id_column : str, optional
            The column to copy into the result. By default the one that `cwcf fit` was given, or
            else the features that the model reads.

        Raises
        ------
        InputError
            If the model is not a protocol, a panel or a running score. The message gives the
            estimated cost of the best model that can be exported, if that is known.
        """
        return extras.as_sql(self, dialect, table, next, id_column)

    @cached_property
    def fingerprint(self) -> str:
        """A 12-character hash that identifies this model. Saving or freezing does not change it."""
        return fingerprint(self)

    @property
    def about(self) -> str:
        """What it decides, when it was fitted, and its fingerprint, as a line for people."""
        answers = [self.wording.answer(place) for place in range(len(self.answers))]
        among = listed(answers, "or") if len(answers) <= 6 else f"one of {len(answers)} answers"
        fitted = f"on {self.fitted_on}" if self.fitted_on else "by an earlier release"
        does = self.target.purpose(self.target_column, among)
        return f"{does}. Model {self.fingerprint} ({self.method}), fitted {fitted}."

    def _repr_html_(self) -> str:
        return extras.as_html(self)

    def __repr__(self) -> str:
        return f"Model({self.method}, {len(self.features)} features, {self.target})"
