# Transitive closure; under min-plus, all shortest paths.
Path(x, y) <- Edge(x, y).
Path(x, z) <- Edge(x, y), Path(y, z).
