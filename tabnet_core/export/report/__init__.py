"""One HTML file that opens offline, made from the charts and sentences of the pages."""
