"""The routes, a file for each page. Their docstrings are the text of the OpenAPI page."""
