"""The report: one HTML file, assembled from the parts that the features give."""
