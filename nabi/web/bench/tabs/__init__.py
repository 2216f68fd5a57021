"""The bench's tabs. `nabi.web.bench.layout` puts them in order."""
