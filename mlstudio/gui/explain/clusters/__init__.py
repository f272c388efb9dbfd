"""The Explain pages of k-means, hierarchical clustering and DBSCAN."""
