"""fastcluster, quitefastmst, SciPy and scikit-learn.

Each job starts an interpreter, so the slow imports are inside the jobs that need them.
"""

import math
from functools import partial

import fastcluster
import numpy as np
import quitefastmst
from harness import Request
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

Matrix = NDArray[np.float64]

# Past this many pairs a run takes long enough to be timed once.
SLOW_PAIRS = 4 * 10**6


def time_linkage(request: Request, points: Matrix) -> None:
    """Times each of fastcluster's routes that can do the job."""
    method = request.options["method"]
    metric = "euclidean" if method in ("ward", "centroid") else "chebyshev"
    once = len(points) ** 2 // 2 > SLOW_PAIRS
    routes = {"fastcluster": partial(fastcluster.linkage, points, method, metric)}
    if method in ("single", "ward", "centroid"):
        # The route without a matrix spells the metric differently.
        spelling = metric.replace("chebyshev", "chebychev")
        routes["fastcluster, vector"] = partial(fastcluster.linkage_vector, points, method, spelling)
    for name, route in routes.items():
        request.measure(name, route, lambda tree: tree[:, 2], once)


def time_condensed(request: Request, column: Matrix) -> None:
    work = partial(fastcluster.linkage, column.ravel(), request.options["method"])
    request.measure("fastcluster", work, lambda tree: tree[:, 2])


def time_spanning_tree(request: Request, points: Matrix) -> None:
    """quitefastmst's `M` does not count the point itself."""
    neighbour_count = request.options.get("min_samples", 1) - 1
    work = partial(quitefastmst.mst_euclid, points, M=neighbour_count)
    request.measure("quitefastmst", work, lambda mst: np.sort(mst[0]))


def time_distances(request: Request, points: Matrix) -> None:
    metric = request.options["metric"]
    values = points != 0 if metric == "jaccard" else points
    request.measure("SciPy", lambda: pdist(values, metric), lambda distances: distances[:5000])


def time_square(request: Request, matrix: Matrix) -> None:
    request.measure(
        "fastcluster",
        lambda: fastcluster.linkage(squareform(matrix), "average", preserve_input=False),
        lambda tree: tree[:, 2],
    )


def time_leaf_order(request: Request, points: Matrix) -> None:
    request.measure(
        "SciPy",
        partial(hierarchy.optimal_leaf_ordering, hierarchy.linkage(points, "ward"), pdist(points)),
        lambda tree: np.linalg.norm(np.diff(points[hierarchy.leaves_list(tree)], axis=0), axis=1).sum(),
        once=len(points) > 500,
    )


def time_constrained(request: Request, points: Matrix) -> None:
    from sklearn.cluster import linkage_tree, ward_tree
    from sklearn.feature_extraction.image import grid_to_graph

    side, method = math.isqrt(len(points)), request.options["method"]
    build = ward_tree if method == "ward" else partial(linkage_tree, linkage=method)
    work = partial(build, points, connectivity=grid_to_graph(side, side), return_distance=True)
    request.measure("scikit-learn", work, lambda tree: tree[-1], once=side > 100)


def time_inconsistency_cut(request: Request, tree: Matrix) -> None:
    request.measure("SciPy", lambda: hierarchy.fcluster(tree, 1.1, "inconsistent", 2), np.max)


def time_leaders(request: Request, tree: Matrix) -> None:
    labels = request.array("labels").astype(np.int32)
    request.measure(
        "SciPy", lambda: hierarchy.leaders(tree, labels), lambda pair: pair[0][np.argsort(pair[1])]
    )


def time_rand_index(request: Request, labels: Matrix) -> None:
    from sklearn.metrics import adjusted_rand_score

    first, second = labels.astype(np.int64)
    request.measure("scikit-learn", lambda: adjusted_rand_score(first, second), lambda index: index)


def time_silhouette(request: Request, points: Matrix) -> None:
    from sklearn.metrics import silhouette_samples

    work = partial(silhouette_samples, points, request.array("labels").astype(np.int64))
    request.measure("scikit-learn", work, lambda scores: scores, once=len(points) > 5000)


JOBS = {
    "condensed": time_condensed,
    "silhouette": time_silhouette,
    "linkage": time_linkage,
    "spanning tree": time_spanning_tree,
    "reachability": time_spanning_tree,
    "distances": time_distances,
    "square": time_square,
    "leaf order": time_leaf_order,
    "constrained": time_constrained,
    "inconsistency cut": time_inconsistency_cut,
    "leaders": time_leaders,
    "rand index": time_rand_index,
}


def main() -> None:
    request = Request()
    JOBS[request.job](request, request.array("points").reshape(-1, request.options["dim"]))


if __name__ == "__main__":
    main()
