"""No module imports itself by way of others, even lazily or only for types."""

from graphlib import CycleError, TopologicalSorter

import grimp


def circle(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_the_package_has_no_circle():
    assert circle(grimp.build_graph("onrecord", cache_dir=None)) is None


def test_a_circle_would_be_found():
    graph = grimp.build_graph("onrecord", cache_dir=None)
    graph.add_import(importer="onrecord.errors", imported="onrecord.config")
    assert {"onrecord.errors", "onrecord.config"} <= set(circle(graph))
