// CGAL's convex hulls and enclosing balls behind a C interface, for hull.py.
// Loading the points is kept apart so that it is not timed.
#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/Min_sphere_of_points_d_traits_2.h>
#include <CGAL/Min_sphere_of_points_d_traits_3.h>
#include <CGAL/Min_sphere_of_spheres_d.h>
#include <CGAL/Surface_mesh.h>
#include <CGAL/convex_hull_2.h>
#include <CGAL/convex_hull_3.h>

#include <vector>

using Kernel = CGAL::Exact_predicates_inexact_constructions_kernel;

static std::vector<Kernel::Point_2> flat, ring;
static std::vector<Kernel::Point_3> solid;
static CGAL::Surface_mesh<Kernel::Point_3> mesh;

extern "C" void load(const double* values, size_t count, size_t dim) {
    for (const double* p = values; p < values + count * dim; p += dim) {
        if (dim == 2) flat.emplace_back(p[0], p[1]);
        else solid.emplace_back(p[0], p[1], p[2]);
    }
}

extern "C" void wrap() {
    ring.clear();
    mesh.clear();
    if (solid.empty()) CGAL::convex_hull_2(flat.begin(), flat.end(), std::back_inserter(ring));
    else CGAL::convex_hull_3(solid.begin(), solid.end(), mesh);
}

// The radius of the smallest enclosing circle or sphere.
extern "C" double compute_min_radius() {
    using Circle = CGAL::Min_sphere_of_spheres_d<CGAL::Min_sphere_of_points_d_traits_2<Kernel, double>>;
    using Sphere = CGAL::Min_sphere_of_spheres_d<CGAL::Min_sphere_of_points_d_traits_3<Kernel, double>>;
    if (solid.empty()) return Circle(flat.begin(), flat.end()).radius();
    return Sphere(solid.begin(), solid.end()).radius();
}

// The area or volume of the last hull.
extern "C" double content() {
    double sum = 0;
    for (size_t k = 2; k < ring.size(); ++k) sum += CGAL::area(ring[0], ring[k - 1], ring[k]);
    for (auto face : mesh.faces()) {
        auto edge = mesh.halfedge(face);
        auto corner = [](auto edge) { return mesh.point(mesh.target(edge)); };
        sum += CGAL::volume(solid[0], corner(edge), corner(mesh.next(edge)), corner(mesh.prev(edge)));
    }
    return sum;
}
