from graphlib import TopologicalSorter

import grimp

from nabi.hosting import PACKAGES


def test_no_modules_import_each_other_in_a_circle_even_for_types():
    graph = grimp.build_graph(*PACKAGES, "benchmarks", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "trainer.study" in imports["trainer.report"]
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
