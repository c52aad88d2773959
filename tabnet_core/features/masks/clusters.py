"""Clusters of rows that attend to the same columns. This module imports scikit-learn."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, ward
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from tabnet_core.features.masks.view import Clusters
from tabnet_core.measures.conditions import RuleFinder

_MOST_CLUSTERS = 6
_SMALLEST_SHARE, _FEWEST_ROWS = 0.02, 3
_SILHOUETTE_ROWS = 800
_MOST_COLUMNS, _RULE_COLUMNS = 100, 16


def find_clusters(aggregate: np.ndarray, table: pd.DataFrame, seed: int) -> Clusters:
    """`table` holds the cells behind `aggregate` (rows, columns). Rows are in random order."""
    by_attention = np.argsort(-aggregate.mean(axis=0), kind="stable")
    # Roots (the Hellinger distance) weigh which columns are used over how heavily one of them is.
    points = np.sqrt(aggregate[:, by_attention[:_MOST_COLUMNS]], dtype=float)
    labels, separation = _best_partition(points, seed)
    groups = [labels == label for label in range(labels.max() + 1)]
    finder = RuleFinder(table.iloc[:, by_attention[:_RULE_COLUMNS]])
    # Within a cluster, the leaves of a dendrogram put like rows next to each other.
    order = np.concatenate([np.flatnonzero(g)[leaves_list(ward(points[g]))] for g in groups])
    return Clusters(labels, order.argsort(), [finder.describe(g) for g in groups], separation)


def _best_partition(points: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    """k-means with the k of the highest silhouette. Cluster 0 is the largest."""
    best, separation = np.zeros(len(points), dtype=int), 0.0
    distinct = len(np.unique(points.round(4), axis=0))
    smallest = max(_FEWEST_ROWS, _SMALLEST_SHARE * len(points))
    for count in range(2, min(_MOST_CLUSTERS, distinct) + 1):
        labels = KMeans(count, n_init=3, random_state=seed).fit_predict(points)
        sizes = np.bincount(labels, minlength=count)
        if sizes.min() < smallest:
            continue
        score = float(silhouette_score(points[:_SILHOUETTE_ROWS], labels[:_SILHOUETTE_ROWS]))
        if score > separation:
            best, separation = np.argsort(-sizes, kind="stable").argsort()[labels], score
    return best, separation
