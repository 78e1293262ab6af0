"""Each chart, defined once in Vega-Lite for the report's page and for figure files."""
