"""The recipes that widetree's default is compared with. They need umap-learn and leidenalg."""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

NEIGHBOURS = 15


def ward(values, k):
    distances = pairwise_distances(values)[np.triu_indices(len(values), 1)]
    return hierarchy.fcluster(hierarchy.linkage(distances, "ward"), k, "maxclust")


def leiden(rows):
    """Modularity at resolution 0.8 on the shared-neighbour graph, as Seurat builds it."""
    import igraph
    import leidenalg

    count = min(NEIGHBOURS, len(rows))
    near = NearestNeighbors(n_neighbors=count).fit(rows).kneighbors_graph(rows)
    shared = sparse.triu(near @ near.T, 1).tocoo()
    overlap = shared.data / (2 * count - shared.data)
    kept = overlap >= 1 / 15
    graph = igraph.Graph(len(rows), np.c_[shared.row, shared.col][kept].tolist())
    options = {"weights": overlap[kept].tolist(), "resolution_parameter": 0.8, "seed": 0}
    found = leidenalg.find_partition(graph, leidenalg.RBConfigurationVertexPartition, **options)
    return np.array(found.membership)


def peer_labels(values, k):
    """Return each recipe's clusters. All but Leiden are told the number of classes."""
    from umap import UMAP

    centred = values - values.mean(axis=0)
    rows = normalize(PCA(min(50, min(values.shape) - 1), random_state=0).fit_transform(values))
    near = min(NEIGHBOURS, len(rows) - 1)
    embedded = UMAP(near, 5, min_dist=0, random_state=0).fit_transform(rows)
    return {
        "Ward": ward(values, k),
        "Ward, centred correlation": ward(normalize(centred - centred.mean(axis=1)[:, None]), k),
        "UMAP, Ward": ward(embedded, k),
        "Leiden": leiden(rows),
    }
