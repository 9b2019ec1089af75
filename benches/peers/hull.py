"""Qhull (SciPy), GEOS (shapely), NumPy, OpenCV, trimesh and CGAL.

CGAL needs a C++ compiler and its headers (libcgal-dev). Each job starts an interpreter, so the
slow imports are inside the jobs that need them.
"""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import shapely
from harness import Request
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, Delaunay

DRIVER = Path(__file__).with_name("hull_cgal.cpp")
LIBRARY = Path(__file__).resolve().parents[2] / "target" / "hull_cgal.so"
SLOW_FROM = 100_000


def cgal(points: NDArray[np.float64]) -> ctypes.CDLL:
    """The driver, built if need be, with `points` loaded."""
    if not LIBRARY.exists() or LIBRARY.stat().st_mtime < DRIVER.stat().st_mtime:
        LIBRARY.parent.mkdir(exist_ok=True)
        flags = ["-std=c++17", "-O3", "-DNDEBUG", "-shared", "-fPIC"]
        subprocess.run(["c++", *flags, DRIVER, "-o", LIBRARY, "-lgmp", "-lmpfr"], check=True)
    library = ctypes.CDLL(str(LIBRARY))
    library.content.restype = library.compute_min_radius.restype = ctypes.c_double
    library.load(ctypes.c_void_p(points.ctypes.data), *map(ctypes.c_size_t, points.shape))
    return library


def convex(request: Request) -> None:
    points = request.array("points").reshape(-1, request.options["dim"])
    once = len(points) >= SLOW_FROM
    library = cgal(points)
    request.measure("CGAL", library.wrap, lambda _: library.content(), once and points.shape[1] == 3)
    request.measure("Qhull", lambda: ConvexHull(points), lambda hull: hull.volume, once)
    if points.shape[1] == 2:
        # A line string hands GEOS the points without an object for each.
        line = shapely.linestrings(points)
        request.measure("GEOS", lambda: shapely.convex_hull(line), shapely.area, once)


def iou(request: Request) -> None:
    a, b = (shapely.Polygon(request.array(name).reshape(-1, 2)) for name in "ab")

    def work() -> float:
        common = a.intersection(b).area
        return float(common / (a.area + b.area - common))

    request.measure("GEOS", work, lambda value: value)


def read_points(request: Request, name: str = "points") -> NDArray[np.float64]:
    return request.array(name).reshape(-1, request.options["dim"])


def compute_edge_ratio(points: NDArray[np.float64], max_edge: float) -> float:
    """shapely takes the longest edge as a fraction of the range of the Delaunay edges."""
    corners = points[Delaunay(points).simplices]
    lengths = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    return float((max_edge - lengths.min()) / np.ptp(lengths))


def concave(request: Request) -> None:
    points = request.array("points").reshape(-1, 2)
    line, ratio = shapely.linestrings(points), compute_edge_ratio(points, request.options["max_edge"])
    request.measure(
        "GEOS",
        lambda: shapely.concave_hull(line, ratio),
        lambda outline: [shapely.intersects_xy(outline, points).all(), outline.area],
    )


def time_holes(request: Request) -> None:
    points = read_points(request)
    line, ratio = shapely.linestrings(points), compute_edge_ratio(points, request.options["max_edge"])
    request.measure(
        "GEOS",
        lambda: shapely.concave_hull(line, ratio, allow_holes=True),
        lambda outline: [len(outline.interiors), outline.area],
        once=len(points) > 10_000,
    )


def time_faces(request: Request) -> None:
    points = read_points(request)
    request.measure(
        "Qhull", lambda: ConvexHull(points), lambda hull: [hull.equations[:, 3].sum(), len(hull.neighbors)]
    )


def time_merging(request: Request) -> None:
    points = read_points(request)
    request.measure(
        "Qhull",
        lambda: ConvexHull(points, qhull_options="C-1e-9"),
        lambda hull: [len(hull.vertices), len(np.unique(hull.equations, axis=0))],
    )


def time_plane_tests(request: Request) -> None:
    """Blocks of queries keep the matrix of heights in the cache."""
    queries, planes = read_points(request, "queries"), ConvexHull(read_points(request)).equations.T.copy()
    homogeneous = np.column_stack([queries, np.ones(len(queries))])
    blocks = np.array_split(homogeneous, max(1, len(queries) * planes.shape[1] // 100_000))
    request.measure(
        "NumPy",
        lambda: [(block @ planes).max(axis=1) <= 0 for block in blocks],
        lambda flags: np.concatenate(flags).sum(),
    )


def time_point_location(request: Request) -> None:
    """The centre is added because cospherical points have no unique triangulation."""
    points, queries = read_points(request), read_points(request, "queries")
    mesh = Delaunay(np.vstack([points, points.mean(axis=0)]))
    request.measure("Qhull", lambda: mesh.find_simplex(queries) >= 0, np.sum)


def time_polygon_containment(request: Request) -> None:
    polygon, (x, y) = shapely.Polygon(read_points(request)), read_points(request, "queries").T.copy()
    shapely.prepare(polygon)
    request.measure("GEOS", lambda: shapely.intersects_xy(polygon, x, y), np.sum)


def time_ball(request: Request) -> None:
    import cv2

    points = read_points(request)
    request.measure("CGAL", cgal(points).compute_min_radius, lambda radius: radius)
    if points.shape[1] == 2:
        line, narrowed = shapely.linestrings(points), points.astype(np.float32)
        request.measure("GEOS", lambda: shapely.minimum_bounding_radius(line), lambda radius: radius)
        request.measure("OpenCV", lambda: cv2.minEnclosingCircle(narrowed), lambda circle: circle[1])


def time_box(request: Request) -> None:
    import trimesh

    points = read_points(request)
    request.measure("trimesh", lambda: trimesh.bounds.oriented_bounds(points), lambda box: np.prod(box[1]))


JOBS = {
    "convex": convex,
    "iou": iou,
    "concave": concave,
    "holes": time_holes,
    "faces": time_faces,
    "merged": time_merging,
    "plane tests": time_plane_tests,
    "point location": time_point_location,
    "polygon containment": time_polygon_containment,
    "ball": time_ball,
    "box": time_box,
}

if __name__ == "__main__":
    asked = Request()
    JOBS[asked.job](asked)
