from unsupnlp._ext.chart import Chart
from unsupnlp._ext.forest import Forest

def likely_forest(chart: Chart, threshold: float, most_edges: int) -> Forest | None: ...
