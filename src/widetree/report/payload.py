"""The data that the report's script draws, as JSON with arrays in base64."""

import base64
from typing import Any

from widetree._runtime.arrays import Array
from widetree.io.spreadsheet import inert_cells
from widetree.plot import palette
from widetree.plot.heatmap_cells import HeatmapCells
from widetree.plot.strips import Key, Strip, brief
from widetree.tree.layout import TreeLayout, height_range, lay_out
from widetree.tree.tree import Tree


def payload(
    layout: TreeLayout, strips: tuple[Strip, ...], grid: HeatmapCells, p_values: dict[int, float]
) -> dict[str, Any]:
    tree = layout.tree
    names = list(tree.names)
    return {
        "tree": _tree(tree),
        # The order in which `Tree.cut` undoes merges.
        "topDown": _packed(tree.top_down, "<i4"),
        "labels": _packed(layout.node_labels[tree.leaf_order], "<i4"),
        "names": names,
        "inertNames": {
            str(sample): cell
            for sample, (name, cell) in enumerate(zip(names, inert_cells(names), strict=True))
            if cell != name
        },
        "pValues": [
            [int(node), float(p_values[node])]
            for node in sorted(p_values, key=lambda node: -tree.sizes[node])
        ],
        "palette": {
            "clusters": palette.CLUSTERS,
            "numbers": [palette.text_colour(colour) for colour in palette.CLUSTERS],
            "unassigned": palette.UNASSIGNED,
            "ink": palette.INK,
        },
        "strips": [
            {
                "key": _key(strip.key),
                "codes": _packed(strip.codes, "u1"),
                "numbers": None if strip.numbers is None else _packed(strip.numbers, "<f8"),
            }
            for strip in strips
        ],
        "heatmap": {
            "key": _key(grid.key),
            "steps": _packed(grid.steps, "u1"),
            "columnEdges": _packed(grid.column_edges, "<i4"),
            "rowNames": grid.row_names,
            "rowTree": None if grid.rows is None or grid.rows is layout else _tree(grid.rows.tree),
        },
    }


def _tree(tree: Tree) -> dict[str, Any]:
    return {
        "children": _packed(tree.children, "<i4"),
        "heights": _packed(tree.heights, "<f8"),
        "levels": None
        if tree.monotone_heights is tree.heights
        else _packed(tree.monotone_heights, "<f8"),
        "starts": _packed(tree.starts, "<i4"),
        "sizes": _packed(tree.sizes[tree.n_samples :], "<i4"),
        "x": _packed(lay_out(tree).x[tree.n_samples :], "<f8"),
        "range": height_range(tree),
    }


def _key(key: Key) -> dict[str, Any]:
    return vars(key) | {"ends": key.limits and [brief(limit) for limit in key.limits]}


def _packed(array: Array, dtype: str) -> str:
    return base64.b64encode(array.astype(dtype).tobytes()).decode("ascii")
