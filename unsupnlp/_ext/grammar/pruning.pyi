from unsupnlp._ext.grammar.chart import Chart
from unsupnlp._ext.grammar.forest import Forest

def likely_forest(chart: Chart, threshold: float, most_edges: int) -> Forest | None: ...
