"""The result of `cluster`."""

import html
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from widetree.pipeline.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Result(Run):
    """A tree, its clusters and what was learnt about them. `cluster` and `load` return one.

    Attributes
    ----------
    dataset : Dataset
        The data as clustered.
    tree : Tree
        The tree of the samples.
    labels : array of int
        Each sample's cluster, numbered from 1 in leaf order, with 0 for unassigned samples.
    settings : Settings
        The options, with the defaults filled in.
    preparation : mapping
        A record of what was done to the data.
    fitted_preparation : Recipe or None
        What prepares new samples in the same way, or None if a loaded result lacks it.
    engine : str
        How the tree was computed.
    built_by : str
        The linkage and metric, in words.
    methods : str
        A paragraph for a paper's methods section.
    version : str
        The release of widetree that computed the result.
    algorithm_version : int
        A number that rises with each release that can give other results for the same input.
    sample_names : sequence of str
        The samples' names, in the input's order.
    n_clusters : int
        The number of clusters, not counting unassigned samples.
    summary : str
        The clusters found, and how they were chosen.
    diagnosis : Diagnosis
        Whether the tree follows noise instead of groups.
    significance : Significance
        The tests of the tree's nodes. Raises InputError if the metric has no test.
    silhouettes : array of float
        How well each sample fits its cluster, from -1 to 1.
    medoids : array of int
        The most central sample of each cluster.
    lacks : tuple of str
        What a loaded result does not hold.

    Examples
    --------
    >>> import widetree as wt
    >>> result = wt.cluster([[0.0], [1.0], [8.0], [9.5]], 2, "average")
    >>> result.labels.tolist(), result.built_by
    ([1, 1, 2, 2], 'average linkage on Euclidean distances')
    """

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        figures: Collection[str] = (),
        treeview: bool = False,
    ) -> list[Path]:
        """Write the command's files, all or none. `wt.load` reads them.

        A loaded result that lacks its values cannot make report.html, which draws them. It keeps
        its own report if that is in `folder`, and is otherwise saved without one.

        Parameters
        ----------
        folder : str or path
            Where to write. It is made if need be.
        figures : collection of {"png", "svg", "pdf"}
            The formats in which to add the dendrogram, heatmap and boundary plot.
        treeview : bool
            Whether to add files for Java TreeView.

        Returns
        -------
        list of Path
            The files written.

        Raises
        ------
        InputError
            If a format is unknown, or `figures` or `treeview` needs values that the result lacks.
        OSError
            If the folder cannot be written.

        Examples
        --------
        >>> import tempfile
        >>> import widetree as wt
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     files = wt.cluster([[0.0], [1.0], [8.0], [9.5]], 2, "average").save(folder)
        >>> [file.name for file in files]
        ['clusters.csv', 'tree.nwk', 'run.json', 'report.html', 'result.npz']
        """
        from widetree.pipeline.outputs import write_outputs

        drawings = {
            "dendrogram": self.plot_dendrogram,
            "heatmap": self.plot_heatmap,
            "boundaries": self.plot_boundaries,
        }
        return write_outputs(self, folder, drawings, figures, treeview)

    def plot_dendrogram(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the tree with its clusters, annotations and p-values.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure is sized to suit.
        **options
            Those of `wt.plot_dendrogram`, such as `title` and `sample_names`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes. Save the figure with `ax.figure.savefig`.

        Raises
        ------
        InputError
            If an option's value does not fit the tree.

        Examples
        --------
        >>> import widetree as wt
        >>> from matplotlib.figure import Figure
        >>> result = wt.cluster([[0, 1], [1, 0], [8, 9], [9.5, 7]], 2, "average")
        >>> ax = result.plot_dendrogram(Figure().add_subplot())
        """
        from widetree.plot.dendrogram import plot_dendrogram

        return plot_dendrogram(self.tree, self.labels, ax=ax, **self._marks() | options)

    def plot_heatmap(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the most variable features, clustered on both axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure is sized to suit.
        **options
            Those of `wt.plot_heatmap`, such as `max_features` and `cmap`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes. Save the figure with `ax.figure.savefig`.

        Raises
        ------
        InputError
            If an option's value is wrong, or a loaded result lacks its values.

        Examples
        --------
        >>> import widetree as wt
        >>> from matplotlib.figure import Figure
        >>> result = wt.cluster([[0, 1], [1, 0], [8, 9], [9.5, 7]], 2, "average")
        >>> ax = result.plot_heatmap(Figure().add_subplot())
        """
        from widetree.plot.heatmap import plot_heatmap

        return plot_heatmap(self.dataset, self.tree, self.labels, ax=ax, **self._marks() | options)

    def plot_boundaries(self, ax: "Axes | None" = None) -> "Axes":
        """Draw where the data lie against each linkage's boundary.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure is sized to suit.

        Returns
        -------
        matplotlib.axes.Axes
            The axes. Save the figure with `ax.figure.savefig`.

        Examples
        --------
        >>> import widetree as wt
        >>> from matplotlib.figure import Figure
        >>> result = wt.cluster([[0, 1], [1, 0], [8, 9], [9.5, 7]], 2, "average")
        >>> ax = result.plot_boundaries(Figure().add_subplot())
        """
        from widetree.plot.boundaries import plot_boundaries

        return plot_boundaries(self.diagnosis, ax)

    def _marks(self) -> dict[str, Any]:
        significance = self._findings.significance
        tests = significance.nodes if significance else ()
        p_values = {test.node: test.p_value for test in tests}
        return {"annotations": self.dataset.annotations, "p_values": p_values}

    def __repr__(self) -> str:
        recipe = f"{self.settings.method} linkage, {self.settings.metric} metric"
        return f"Result({self.tree.n_samples:,} samples, {recipe}. {self._status()})"

    def _status(self) -> str:
        lacks = f" Lacks {', '.join(self.lacks)}; cluster again for what is missing."
        return self.summary + lacks * bool(self.lacks)

    def _repr_html_(self) -> str:
        from widetree.pipeline.outputs import image_url

        paragraphs = "".join(
            f"<p>{html.escape(text)}</p>" for text in (self._status(), self.diagnosis.verdict)
        )
        image = image_url(self.plot_dendrogram)
        return f'<div>{paragraphs}<img alt="Dendrogram" src="{image}"></div>'
